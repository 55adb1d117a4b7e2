package daft

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Outline is what Python, which keeps the tables, must know of a statement.
type Outline struct {
	Kind   string         // query, copy, explain, view, table, drop, show or set
	Tables []unbound.Name // those that it may read
	// Of EXPLAIN: it asks for a profile, and for that as JSON.
	Analyze, JSON bool
	Pivots        bool // its columns depend on rows
	// The table to create or drop, and whether it is no mistake if that exists or does not.
	Name             string
	Replace, Lenient bool

	relation unbound.Relation
}

// Outlines describes each statement of a text.
func Outlines(text string) ([]Outline, error) {
	statements, err := dialect.Parse(text)
	return slicefn.Map(statements, outline), err
}

func outline(statement sql.Statement) (o Outline) {
	switch s := statement.(type) {
	case *sql.Query:
		o.Kind, o.relation = "query", s.Relation
		if _, ok := s.Relation.(*unbound.Write); ok {
			o.Kind = "copy"
		}
	case *sql.Explain:
		o = Outline{Kind: "explain", Analyze: s.Analyze, JSON: s.JSON, relation: s.Relation}
	case *sql.Create:
		o = Outline{Kind: string(s.Kind), Name: s.Name.Text, Replace: s.Replace, Lenient: s.IfNotExists, relation: s.Relation}
		if s.Columns != nil {
			o.relation = &unbound.Alias{Pos: s.Pos, Input: s.Relation, Name: s.Name, Columns: s.Columns}
		}
	case *sql.Drop:
		o = Outline{Kind: "drop", Name: s.Name.Text, Lenient: s.IfExists}
	case *sql.ShowTables:
		o.Kind = "show"
	default:
		o.Kind = "set"
	}
	o.Tables = []unbound.Name{}
	eachNode(reflect.ValueOf(o.relation), map[any]bool{}, func(node any) {
		switch node := node.(type) {
		case *unbound.Table:
			o.Tables = append(o.Tables, node.Name)
		case *unbound.Pivot:
			o.Pivots = true
		}
	})
	return o
}

// eachNode visits each pointer within a syntax tree once, in the order of the fields.
func eachNode(v reflect.Value, seen map[any]bool, visit func(node any)) {
	switch v.Kind() {
	case reflect.Pointer:
		if node := v.Interface(); !v.IsNil() && !seen[node] {
			seen[node] = true
			visit(node)
			eachNode(v.Elem(), seen, visit)
		}
	case reflect.Interface:
		eachNode(v.Elem(), seen, visit)
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			eachNode(v.Index(i), seen, visit)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				eachNode(value, seen, visit)
			}
		}
	}
}

// sqlStep is the relation of one of a text's statements.
type sqlStep struct {
	Text      string
	Statement int
	Tables    map[string]ref
}

func (s sqlStep) relation(b *builder) unbound.Relation {
	statements, err := dialect.Parse(s.Text)
	if err == nil && (s.Statement < 0 || s.Statement >= len(statements)) {
		err = errors.New("internal error: the text has no such statement")
	}
	if b.fail(err); err != nil {
		return nil
	}
	with := &unbound.With{Body: outline(statements[s.Statement]).relation}
	truncateCasts(with)
	for _, name := range slices.Sorted(maps.Keys(s.Tables)) {
		with.Tables = append(with.Tables, &unbound.Alias{Input: b.frame(s.Tables[name]), Name: exact(name)})
	}
	if write, ok := with.Body.(*unbound.Write); ok {
		with.Body, write.Input = write.Input, with
		return write
	}
	block := firstBlock(with.Body)
	written := *block
	if !block.Distinct { // whose ORDER BY must repeat what is selected
		block.Items = slicefn.Map(block.Items, asDaftType)
	}
	return knowing(with, func(columns types.Schema) (unbound.Relation, error) { return asDaftNames(with, &written, columns), nil })
}

// asDaftType gives a column that is a count, or a sum of integers, Daft's type for that.
func asDaftType(item unbound.Item) unbound.Item {
	call, ok := item.Expr.(*unbound.Call)
	if !ok {
		return item
	}
	switch strings.ToLower(call.Function) {
	case "count":
		item.Expr = to(call, types.Uint64)
	case "sum":
		least := *call // only its type is used
		least.Function = "min"
		item.Expr = site{name: "sum", meaning: binary(func(_ *site, total, value operand) term {
			if value.Type.IsInteger() {
				return to(total, sumType(value.Type))
			}
			return total
		})}.with(call, &least)
	default:
		return item
	}
	item.Alias.Text = cmp.Or(item.Alias.Text, unbound.Label(call))
	return item
}

// firstBlock returns the query block that names a query's columns, or an empty one.
func firstBlock(r unbound.Relation) *unbound.Select {
	switch r := r.(type) {
	case *unbound.Select:
		return r
	case *unbound.With:
		return firstBlock(r.Body)
	case *unbound.Sort:
		return firstBlock(r.Input)
	case *unbound.Limit:
		return firstBlock(r.Input)
	case *unbound.SetOp:
		if !r.ByName {
			return firstBlock(r.Left)
		}
	}
	return &unbound.Select{}
}

// asDaftNames gives a query's columns Daft's names, where those are free.
func asDaftNames(query unbound.Relation, block *unbound.Select, columns types.Schema) unbound.Relation {
	written := make([]unbound.Item, len(columns)) // of the columns whose places no star hides
	isStar := func(item unbound.Item) bool { _, ok := item.Expr.(*unbound.Star); return ok }
	for i := 0; i < len(block.Items) && !isStar(block.Items[i]); i++ {
		written[i] = block.Items[i]
	}
	for i := 1; i <= len(block.Items) && !isStar(block.Items[len(block.Items)-i]); i++ {
		written[len(written)-i] = block.Items[len(block.Items)-i]
	}
	names, uses := make([]string, len(columns)), map[string]int{}
	for i, f := range columns {
		if _, isColumn := written[i].Expr.(*unbound.Column); isColumn || written[i].Expr == nil || written[i].Alias.Text != "" {
			names[i] = f.Name
		} else {
			names[i] = nameOfExpr(written[i].Expr)
		}
		uses[names[i]]++
	}
	byPlace, taken := &unbound.Alias{Input: query}, map[string]bool{}
	result := &unbound.Select{From: byPlace}
	for i, f := range columns {
		name, value := names[i], columnOf(scratch("column", i))
		if uses[name] > 1 {
			for name = f.Name; taken[name] && written[i].Alias.Text == ""; {
				name = lastTable(block.From) + "." + name
			}
		}
		taken[name], byPlace.Columns, result.Items = true, append(byPlace.Columns, exact(scratch("column", i))), append(result.Items, as(value, name))
	}
	return result
}

// lastTable returns the name that sets apart a column whose own is taken.
func lastTable(from unbound.Relation) string {
	switch from := from.(type) {
	case *unbound.Join:
		return lastTable(from.Right)
	case *unbound.Table:
		return from.Name.Text
	case *unbound.Alias:
		return from.Name.Text
	}
	return rightSide
}

// nameOfExpr names an expression after its first column or constant, as Daft does.
func nameOfExpr(e term) string {
	switch e := e.(type) {
	case *unbound.Column:
		return e.Path[len(e.Path)-1].Text
	case *unbound.Literal:
		return "literal"
	case *unbound.Case:
		return nameOfExpr(e.Branches[0].Then)
	case *unbound.Call:
		if len(e.Args) == 0 || reflect.TypeOf(e.Args[0]) == reflect.TypeFor[*unbound.Star]() {
			return strings.ToLower(e.Function)
		}
		return nameOfExpr(e.Args[0])
	case *unbound.Template:
		return nameOfExpr(e.Args[0])
	case *unbound.Logic:
		return nameOfExpr(e.Operands[0])
	}
	for _, field := range reflect.ValueOf(e).Elem().Fields() { // any other has its operand first
		if operand, ok := field.Interface().(term); ok {
			return nameOfExpr(operand)
		}
	}
	return unbound.Label(e)
}

// ExprName returns the name of the column that an expression in SQL gives, which is "*" for every column.
func ExprName(text string) (string, error) {
	item, err := parseItem(text)
	if err != nil || item.Alias.Text != "" {
		return item.Alias.Text, err
	}
	if star, ok := item.Expr.(*unbound.Star); ok && star.Exclude == nil && star.Replace == nil && star.Rename == nil {
		return "*", nil
	} else if ok {
		return "", errors.New("an expression cannot edit the columns of *: use exclude, with_columns or sql")
	}
	return nameOfExpr(item.Expr), nil
}

// parseItem reads an expression, which may have an alias.
func parseItem(text string) (unbound.Item, error) {
	e, err := dialect.ParseExpr(text)
	if err == nil {
		return unbound.Item{Expr: e}, nil
	}
	if statements, _ := dialect.Parse("SELECT " + text); len(statements) == 1 {
		block, ok := outline(statements[0]).relation.(*unbound.Select)
		if ok && len(block.Items) == 1 && reflect.DeepEqual(block, &unbound.Select{Pos: block.Pos, Items: block.Items}) {
			return block.Items[0], nil
		}
	}
	return unbound.Item{}, err
}

type sqlExpr struct{ Text string }

func (s sqlExpr) expr(b *builder) unbound.Expr {
	item, err := parseItem(s.Text)
	b.fail(err)
	truncateCasts(item.Expr)
	return item.Expr
}
