package builtin

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// BenchmarkKernels times the hot kernels. An argument is the name of a column's type, or a literal.
func BenchmarkKernels(b *testing.B) {
	for _, c := range []string{
		"+ i64 i64", "+ i32 1", "* i64 i64", "% i64 10", "* f64 f64", "- 1 f64",
		"- 1 dec15.2", "+ dec15.2 dec15.2", "* dec15.2 dec16.2", "* dec31.4 dec16.2", "- dec31.4 dec30.4",
		"f64 dec15.2", "f64 dec31.4", "i64 i32", "i32 i64", "dec38.4 dec15.2", "ts date", "year date", "month date",
		"like text 'final%'", "like text '%deposits'", "like text '%bold%'", "like text '%special%requests%'",
		"substring text 1 2", "length text", "lower text",
	} {
		b.Run(c, func(b *testing.B) {
			words := strings.Fields(c)
			bound, vectors := prepare(b, words[0], words[1:])
			result, kernel := vector.New(bound.Result), bound.NewKernel(b.Context())
			for b.Loop() {
				result.Reset(vector.BatchRows)
				if err := kernel(result, vectors); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*vector.BatchRows), "ns/row")
		})
	}
}

func prepare(b *testing.B, name string, words []string) (function.Bound, []*vector.Vector) {
	args := make([]function.Arg, len(words))
	for i, word := range words {
		var isColumn bool
		if args[i].Type, isColumn = typeNamed(word); !isColumn {
			literal, _ := evaluate(b, &[]string{word})
			args[i] = function.Arg{Type: literal.Type, Constant: &literal}
		}
	}
	bound, err := binder(b, name)(args)
	if err != nil {
		b.Fatal(err)
	}
	vectors := make([]*vector.Vector, len(args))
	for i, arg := range args {
		if arg.Constant == nil {
			vectors[i] = randomColumn(bound.Args[i])
			continue
		}
		value, _ := types.Parse(arg.Constant.String(), bound.Args[i])
		vectors[i] = vector.NewConstant(value)
		vectors[i].Len = vector.BatchRows
	}
	return bound, vectors
}

func randomColumn(t types.Type) *vector.Vector {
	r := rand.New(rand.NewPCG(1, 1))
	words := strings.Fields("final deposits special requests bold carefully sleep among the ironic packages accounts")
	values := make([]types.Value, vector.BatchRows)
	for i := range values {
		switch values[i] = types.IntValue(t, r.Int64N(30000)); t.Kind {
		case types.KindFloat64:
			values[i] = types.FloatValue(t, r.Float64())
		case types.KindString:
			r.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
			values[i] = types.StringValue(strings.Join(words[:3+r.IntN(6)], " "))
		}
	}
	return vector.FromValues(t, values...)
}
