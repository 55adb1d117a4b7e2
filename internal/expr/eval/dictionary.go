package eval

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// perEntry evaluates an expression of one column on that column's dictionary, when it has one, and then
// answers each batch by indexing the results.
type perEntry struct {
	column node
	body   node
	filter filter
	input  vector.Batch

	dictionary uint64
	rowsSeen   int
	failed     bool           // some entry is an error, though perhaps no row that is asked for
	entries    *vector.Vector // the results for the dictionary; nil until computed

	flat, result *vector.Vector
	truths       truths
}

// A dictionary is evaluated once it has at most entriesPerRow entries for each row asked of it so far,
// which bounds the waste when a selective filter comes first.
const entriesPerRow = 4

// maySwell reports whether a call can make a value of any size from small ones, as repeat and range do. A dictionary
// is evaluated all at once, with entries that no row may want, so it is kept from such a call.
func maySwell(e *expr.Expr) bool {
	takesCount := slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Type.IsInteger() })
	return e.Op == expr.OpCall && e.Properties.CanFail && (e.Type.IsNested() || e.Type.Layout() == types.LayoutView && takesCount)
}

func (s *scope) compilePerEntry(e *expr.Expr, c expr.Column) (node, error) {
	column, err := s.compile(c.Ref())
	if err != nil {
		return nil, err
	}
	inner := &scope{Compiler: Compiler{s.Context, s.Functions, []expr.Column{c}}, oneColumn: true}
	body, err := inner.compile(e)
	return &perEntry{
		column: column, body: body, filter: filterOf(body), input: vector.Batch{Columns: make([]*vector.Vector, 1)},
		flat: vector.New(e.Type), result: vector.New(e.Type),
	}, err
}

func (p *perEntry) rowsOf(v *vector.Vector) rows {
	p.input.Len, p.input.Columns[0] = v.Len, v
	return rows{batch: &p.input}
}

// lookUp sets the result from the dictionary of v and reports true, if that is possible and pays.
func (p *perEntry) lookUp(v *vector.Vector) bool {
	if v.Form != vector.Indexed || v.Base.Dictionary == 0 {
		p.entries = nil // the body is about to overwrite them
		return false
	}
	if v.Base.Dictionary != p.dictionary {
		p.dictionary, p.rowsSeen, p.failed, p.entries = v.Base.Dictionary, 0, false, nil
	}
	if p.entries == nil {
		if p.rowsSeen += v.Len; p.failed || v.Base.Len > entriesPerRow*p.rowsSeen {
			return false
		}
		results, err := p.body.evaluate(p.rowsOf(v.Base))
		if p.failed = err != nil; p.failed {
			return false
		}
		entries := *p.flat.Flatten(results)
		entries.Dictionary = vector.NewDictionaryID()
		p.entries = &entries
	}
	p.result.SetIndexed(p.entries, v.Index)
	return true
}

func (p *perEntry) evaluate(in rows) (*vector.Vector, error) {
	v, err := p.column.evaluate(in)
	if err != nil || p.lookUp(v) {
		return p.result, err
	}
	return p.body.evaluate(p.rowsOf(v))
}

func (p *perEntry) selectTrue(in rows) ([]uint32, error) {
	v, err := p.column.evaluate(in)
	if err != nil {
		return nil, err
	}
	if p.lookUp(v) {
		return in.toNumbers(p.truths.places(p.result)), nil
	}
	places, err := p.filter.selectTrue(p.rowsOf(v))
	return in.toNumbers(places), err
}
