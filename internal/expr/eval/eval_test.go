package eval

import (
	"errors"
	"slices"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// The SQL corpus checks what expressions give. These tests check which rows a function is asked about.

var x = expr.Column{ID: 1, Name: "x", Type: types.Int64}

func integer(n int64) *expr.Expr { return expr.Literal(types.IntValue(types.Int64, n)) }

// spy is the identity function. It fails on a negative number, and notes what it is given.
type spy struct {
	t        *testing.T
	function function.Scalar
	seen     []int64
}

func newSpy(t *testing.T, properties function.Properties) *spy {
	s := &spy{t: t}
	properties.Strict, properties.CanFail = true, true
	kernel := func(result *vector.Vector, args []*vector.Vector) error {
		values := vector.Values[int64](args[0])
		if s.seen = append(s.seen, values...); slices.Min(values) < 0 {
			return errors.New("negative")
		}
		copy(vector.Values[int64](result), values)
		return nil
	}
	s.function = function.Scalar{Name: "spy", Bind: func([]function.Arg) (function.Bound, error) {
		return function.Bound{Args: []types.Type{types.Int64}, Result: types.Int64, Properties: properties, NewKernel: function.Stateless(kernel)}, nil
	}}
	return s
}

func (s *spy) call() *expr.Expr {
	e, err := expr.Call(&s.function, x.Ref())
	if err != nil {
		s.t.Fatal(err)
	}
	return e
}

// expect evaluates e over each column, and checks the results and the values that the function saw.
func (s *spy) expect(e *expr.Expr, columns []*vector.Vector, results []string, seen ...int64) {
	s.t.Helper()
	s.seen = nil
	program, err := Compiler{s.t.Context(), new(function.Registry).With([]function.Scalar{s.function}, nil), []expr.Column{x}}.Program(e)
	var got []string
	for _, column := range columns {
		var b *vector.Batch
		if err == nil {
			b, err = program.Run(&vector.Batch{Len: column.Len, Columns: []*vector.Vector{column}})
		}
		if err != nil {
			s.t.Fatal(err)
		}
		for row := range b.Len {
			got = append(got, b.Columns[0].Value(row).String())
		}
	}
	if !slices.Equal(got, results) || !slices.Equal(s.seen, seen) {
		s.t.Errorf("%s gave %v and saw %v, want %v and %v", e, got, s.seen, results, seen)
	}
}

func integers(values ...int64) *vector.Vector {
	return &vector.Vector{Type: types.Int64, Len: len(values), Data: vector.BytesOf(values)}
}

func coded(dictionary *vector.Vector, batches ...[]uint32) (columns []*vector.Vector) {
	dictionary.Dictionary = vector.NewDictionaryID()
	for _, codes := range batches {
		columns = append(columns, vector.New(types.Int64))
		columns[len(columns)-1].SetIndexed(dictionary, codes)
	}
	return columns
}

func TestAFunctionSeesOnlyUndecidedRows(t *testing.T) {
	s, input := newSpy(t, function.Properties{Expensive: true}), []*vector.Vector{integers(-1, 5, 9, 2)}
	input[0].Nulls = []bool{false, false, true, false}
	positive, large := expr.Compare(types.Gt, x.Ref(), integer(0)), expr.Compare(types.Gt, s.call(), integer(3))
	s.expect(expr.Case(positive, s.call(), integer(7)), input, []string{"7", "5", "7", "2"}, 5, 2)
	s.expect(expr.And(positive, large), input, []string{"false", "true", "NULL", "false"}, 5, 2)
	s.expect(expr.Or(expr.Not(positive), large), input, []string{"true", "true", "NULL", "false"}, 5, 2)
	s.expect(expr.Coalesce(x.Ref(), s.call()), input, []string{"-1", "5", "NULL", "2"})
}

func TestARepeatedCallRunsOnce(t *testing.T) {
	input := []*vector.Vector{integers(1, 5, 9)}
	between := func(first, second *expr.Expr) *expr.Expr {
		return expr.And(expr.Compare(types.Gt, first, integer(2)), expr.Compare(types.Lt, second, integer(7)))
	}
	s := newSpy(t, function.Properties{Expensive: true})
	s.expect(expr.Case(between(s.call(), s.call()), s.call(), integer(0)), input, []string{"0", "5", "0"}, 1, 5, 9)

	s = newSpy(t, function.Properties{Volatile: true})
	one, want := s.call(), []string{"false", "true", "false"}
	s.expect(between(one, one), input, want, 1, 5, 9)
	s.expect(between(s.call(), s.call()), input, want, 1, 5, 9, 5, 9)
}

func TestADictionaryIsEvaluatedOnce(t *testing.T) {
	s := newSpy(t, function.Properties{})
	input := slices.Concat(coded(integers(10, 20), []uint32{1, 1, 0}, []uint32{0}), []*vector.Vector{integers(30)}, coded(integers(40), []uint32{0, 0}))
	s.expect(s.call(), input, []string{"20", "20", "10", "10", "30", "40", "40"}, 10, 20, 30, 40)
}

func TestAnEntryThatNoRowHasCannotFail(t *testing.T) {
	s := newSpy(t, function.Properties{})
	s.expect(s.call(), coded(integers(-1, 20), []uint32{1}, []uint32{1}), []string{"20", "20"}, -1, 20, 20, 20)
}
