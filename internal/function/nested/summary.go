package nested

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/aggregate"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// summaries declares the functions that make one value of a list.
func summaries() []function.Scalar {
	scalars := []function.Scalar{
		{Name: "list_aggregate", Aliases: []string{"list_aggr", "array_aggregate", "array_aggr"}, Bind: bindListAggregate,
			Doc: function.Describe("list_aggregate(list, name, ...)", "The built-in aggregate of that name over the elements. Its other arguments follow.", "list_aggregate([4, 5, NULL], 'count')", "2")},
		{Name: "array_to_string", Aliases: []string{"list_join"}, Bind: bindJoinTexts,
			Doc: function.Describe("array_to_string(list, separator)", "The elements that are not NULL as text, with the separator between them.", "array_to_string([4, NULL, 5], '-')", "4-5")},
	}
	const numbers, truths = "[1, 2, NULL, 6]", "[true, NULL, false]"
	for _, s := range []struct{ name, list, result string }{
		{"sum", numbers, "9"}, {"min", numbers, "1"}, {"max", numbers, "6"}, {"avg", numbers, "3.0"}, {"count", numbers, "3"},
		{"product", numbers, "12.0"}, {"median", numbers, "2.0"}, {"first", numbers, "1"}, {"last", numbers, "6"},
		{"any_value", numbers, "1"}, {"mode", "[1, 2, 2]", "2"}, {"stddev_samp", "[1, 2, 3]", "1.0"}, {"var_samp", numbers, "7.0"},
		{"bool_and", truths, "false"}, {"bool_or", truths, "true"},
	} {
		name := "list_" + s.name
		scalars = append(scalars, function.Scalar{Name: name,
			Bind: func(args []function.Arg) (function.Bound, error) { return summarize(s.name, args) },
			Doc:  function.Describe(name+"(list)", "The aggregate "+s.name+" over the elements.", name+"("+s.list+")", s.result)})
		if s.name == "avg" {
			scalars[len(scalars)-1].Aliases = []string{"list_mean"}
		}
	}
	return scalars
}

var aggregates = sync.OnceValue(func() *function.Registry { return new(function.Registry).With(nil, aggregate.Functions()) })

func bindListAggregate(args []function.Arg) (function.Bound, error) {
	if len(args) >= 2 && args[1].IsNull() {
		return function.Always(types.NullValue(types.Null), args), nil
	}
	if len(args) >= 2 {
		if name, ok := args[1].Text(); ok {
			bound, err := summarize(name, slices.Delete(slices.Clone(args), 1, 2))
			if err != nil {
				return bound, err
			}
			places := []int{0}
			for i := 2; i < len(args); i++ {
				places = append(places, i)
			}
			return bound.Rearranged(slices.Insert(slices.Clone(bound.Args), 1, types.String), places...), nil
		}
	}
	return function.Bound{}, function.Mismatch("list, the literal name of an aggregate, ...")
}

// summarize binds an aggregate over the elements of the first argument, with a group for each row.
func summarize(name string, args []function.Arg) (function.Bound, error) {
	t, ok := listOf(args, 0, max(len(args), 1))
	if !ok {
		return function.Bound{}, function.Mismatch("list")
	}
	f := aggregates().Aggregate(name)
	if f == nil {
		return function.Bound{}, fmt.Errorf("there is no aggregate %s", function.Brief(name))
	}
	bound, err := f.Bind(append([]function.Arg{{Type: t.Elem()}}, args[1:]...))
	if err != nil {
		return function.Bound{}, err
	}
	return function.Strict(func(ctx context.Context) function.Kernel {
		// The states are those of one batch, like any kernel's scratch space, so no query's pool counts them.
		s := &summarizer{Accumulator: bound.New(memory.NewPool(math.MaxInt64).Account(name)), input: vector.NewBatch(bound.Args)}
		return function.Flat(s.run)(ctx)
	}, bound.Result, append([]types.Type{types.List(bound.Args[0])}, bound.Args[1:]...)...).FailsIf(true), nil
}

// summarizer feeds an accumulator the elements of lists, a batch of them at a time.
type summarizer struct {
	function.Accumulator
	input          *vector.Batch
	groups, places []uint32
}

func (s *summarizer) run(result *vector.Vector, args []*vector.Vector) error {
	s.Resize(0)
	s.Resize(result.Len)
	s.groups, s.places = s.groups[:0], s.places[:0]
	for row, span := range spansOf(args[0]) {
		for at := range each(span) {
			if len(s.places) == vector.BatchRows {
				if err := s.flush(args); err != nil {
					return err
				}
			}
			s.groups, s.places = append(s.groups, uint32(row)), append(s.places, uint32(at))
		}
	}
	if err := s.flush(args); err != nil {
		return err
	}
	return s.Finalize(0, result)
}

func (s *summarizer) flush(args []*vector.Vector) error {
	groups, places := s.groups, s.places
	if s.groups, s.places = groups[:0], places[:0]; len(places) == 0 {
		return nil
	}
	s.input.Columns[0].Gather(args[0].Children[0], places)
	for i := 1; i < len(args); i++ {
		s.input.Columns[i].Gather(args[i], groups)
	}
	return s.Update(groups, len(groups), s.input.Columns)
}

func bindJoinTexts(args []function.Arg) (function.Bound, error) {
	if _, ok := listOf(args, 0, 2); !ok || !function.Match(args[1:], types.String) {
		return function.Bound{}, function.Mismatch("list, separator")
	}
	return function.Strict(function.Flat(joinTexts), types.String, types.List(types.String), types.String), nil
}

func joinTexts(result *vector.Vector, args []*vector.Vector) error {
	var text []byte
	elements, total := args[0].Children[0], 0
	for row, span := range spansOf(args[0]) {
		var separator []byte
		text = text[:0]
		for at := range each(span) {
			if elements.IsNull(at) {
				continue
			}
			size := len(text) + len(separator) + len(elements.Bytes(at))
			if err := function.CheckSize(size, total+size); err != nil {
				return err
			}
			text, separator = append(append(text, separator...), elements.Bytes(at)...), args[1].Bytes(row)
		}
		total += len(text)
		result.SetBytes(row, text)
	}
	return nil
}
