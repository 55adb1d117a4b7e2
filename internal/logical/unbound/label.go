package unbound

import (
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
)

// maxLabel is about the most bytes in a label. It keeps the name of a huge expression readable and cheap.
const maxLabel = 256

// Label returns the name of a column that holds e and has no alias. It reads like the expression.
func Label(e Expr) string {
	var l labeler
	l.write(e)
	if l.Len() > maxLabel {
		return strings.ToValidUTF8(l.String()[:maxLabel], "") + "..."
	}
	return l.String()
}

type labeler struct{ strings.Builder }

// write appends text, expressions, and lists of expressions.
func (l *labeler) write(parts ...any) {
	for _, part := range parts {
		if l.Len() > maxLabel {
			return
		}
		switch part := part.(type) {
		case string:
			l.WriteString(part)
		case Expr:
			l.expr(part)
		case []Expr:
			l.join(part, ", ")
		}
	}
}

func (l *labeler) join(exprs []Expr, separator string) {
	for i, e := range exprs {
		if i > 0 {
			l.write(separator)
		}
		l.write(e)
	}
}

func (l *labeler) expr(e Expr) {
	switch e := e.(type) {
	case *Column:
		for i, name := range e.Path {
			l.write(when(i > 0, "."), name.Text)
		}
	case *Star:
		l.write("*")
	case *Literal:
		l.write(e.Value.SQL())
	case *Call:
		l.call(e)
	case *Template:
		l.write(e.Name, "(", e.Args, ")")
	case *Lambda:
		l.write("(lambda")
		for i, name := range e.Parameters {
			l.write(when(i > 0, ","), " ", name.Text)
		}
		l.write(": ", e.Body, ")")
	case *Cast:
		l.write(when(e.Try, "TRY_"), "CAST(", e.Arg, " AS ", e.Type.String(), ")")
	case *Compare:
		l.write("(", e.Left, " ", e.Comparison.String(), " ", e.Right, ")")
	case *Between:
		l.write("(", e.Arg, " BETWEEN ", e.Low, " AND ", e.High, ")")
	case *Logic:
		l.write("(")
		l.join(e.Operands, when(e.Or, " OR ")+when(!e.Or, " AND "))
		l.write(")")
	case *Not:
		l.write("(NOT ", e.Arg, ")")
	case *IsNull:
		l.write("(", e.Arg, " IS NULL)")
	case *In:
		l.write("(", e.Arg, " IN (", e.List, "))")
	case *Case:
		l.write("CASE", when(e.Operand != nil, " "), e.Operand)
		for _, branch := range e.Branches {
			l.write(" WHEN ", branch.When, " THEN ", branch.Then)
		}
		l.write(when(e.Else != nil, " ELSE "), e.Else, " END")
	case *Row:
		l.write("(", e.Items, ")")
	case *Subquery:
		l.write("(SELECT ...)")
	case *Exists:
		l.write("EXISTS(SELECT ...)")
	case *Any:
		l.write("(", e.Arg, " ", e.Comparison.String(), " ANY(SELECT ...))")
	}
}

func (l *labeler) call(c *Call) {
	name := strings.ToLower(c.Function)
	operator := strings.Trim(name, "+-*/%|&<>") == ""
	star := len(c.Args) == 0
	if len(c.Args) == 1 {
		_, star = c.Args[0].(*Star)
	}
	switch {
	case name == "count" && star && c.Over == nil:
		l.write("count_star()")
	case operator && len(c.Args) == 2:
		l.write("(", c.Args[0], " ", name, " ", c.Args[1], ")")
	default:
		l.write(name, "(", when(c.Distinct, "DISTINCT "), c.Args)
		l.order(" ", c.OrderBy)
		l.write(when(c.IgnoreNulls, " IGNORE NULLS"), ")")
	}
	if c.Filter != nil {
		l.write(" FILTER (WHERE ", c.Filter, ")")
	}
	if w := c.Over; w != nil {
		l.write(" OVER (", when(w.Partition != nil, "PARTITION BY "), w.Partition)
		l.order(when(w.Partition != nil, " "), w.OrderBy)
		l.frame(when(w.Partition != nil || w.OrderBy != nil, " "), w.Frame)
		l.write(")")
	}
}

func (l *labeler) order(space string, keys []SortKey) {
	for i, key := range keys {
		l.write(when(i == 0, space+"ORDER BY "), when(i > 0, ", "), key.Expr, when(key.Descending, " DESC"),
			when(key.NullsFirst && !key.Descending, " NULLS FIRST"), when(!key.NullsFirst && key.Descending, " NULLS LAST"))
	}
}

func (l *labeler) frame(space string, f *Frame) {
	if f == nil {
		return
	}
	l.write(space, FrameUnitWords[f.Units])
	for i, bound := range []FrameBound{f.Start, f.End} {
		l.write(when(i == 0, " BETWEEN "), when(i > 0, " AND "), bound.Offset, when(bound.Offset != nil, " "), expr.FrameBound{Kind: bound.Kind}.String())
	}
	l.write(when(f.Exclude != expr.ExcludeNothing, " EXCLUDE "+ExclusionWords[f.Exclude]))
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
