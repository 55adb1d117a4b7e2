package expr

import (
	"fmt"
	"strings"
)

// shownValues is how much of an IN list a plan prints.
const shownValues = 10

// String spells the expression much as SQL does.
func (e *Expr) String() string {
	switch e.Op {
	case OpColumn:
		return e.Name
	case OpLiteral:
		return e.Value.SQL()
	case OpCast:
		return fmt.Sprintf("CAST(%s AS %s)", e.Args[0], e.Type)
	case OpTryCast:
		return fmt.Sprintf("TRY_CAST(%s AS %s)", e.Args[0], e.Type)
	case OpCompare:
		return e.infix(e.Comparison.String())
	case OpIn:
		return e.inString()
	case OpIsNull:
		return e.Args[0].operand() + " IS NULL"
	case OpNot:
		return "NOT " + e.Args[0].operand()
	case OpAnd:
		return e.infix("AND")
	case OpOr:
		return e.infix("OR")
	case OpCase:
		return e.caseString()
	case OpLambda:
		return e.lambdaString()
	case OpCoalesce:
		return "coalesce(" + Join(e.Args) + ")"
	}
	if e.isInfixCall() {
		return e.infix(e.Name)
	}
	return e.Name + "(" + Join(e.Args) + ")"
}

// Join spells a list, with commas between its items.
func Join[T fmt.Stringer](items []T) string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = item.String()
	}
	return strings.Join(spelled, ", ")
}

func isOperator(name string) bool { return strings.Trim(name, "+-*/%|^") == "" }

func (e *Expr) isInfixCall() bool { return e.Op == OpCall && len(e.Args) == 2 && isOperator(e.Name) }

func (e *Expr) isLogic() bool { return e.Op == OpAnd || e.Op == OpOr }

func (e *Expr) infix(operator string) string {
	operands := make([]string, len(e.Args))
	for i, arg := range e.Args {
		if e.isLogic() && !arg.isLogic() || e.Op == OpCompare && arg.isInfixCall() {
			operands[i] = arg.String()
		} else {
			operands[i] = arg.operand()
		}
	}
	return strings.Join(operands, " "+operator+" ")
}

// operand spells e with parentheses if an operator beside it could split it.
func (e *Expr) operand() string {
	if OpCompare <= e.Op && e.Op <= OpOr || e.isInfixCall() {
		return "(" + e.String() + ")"
	}
	return e.String()
}

func (e *Expr) inString() string {
	var values []string
	for _, value := range e.Values[:min(len(e.Values), shownValues)] {
		values = append(values, value.SQL())
	}
	if more := len(e.Values) - shownValues; more > 0 {
		values = append(values, fmt.Sprintf("and %d more", more))
	}
	return e.Args[0].operand() + " IN (" + strings.Join(values, ", ") + ")"
}

func (e *Expr) caseString() string {
	var text strings.Builder
	text.WriteString("CASE")
	last := len(e.Args) - 1
	for i := 0; i < last; i += 2 {
		fmt.Fprintf(&text, " WHEN %s THEN %s", e.Args[i], e.Args[i+1])
	}
	fmt.Fprintf(&text, " ELSE %s END", e.Args[last])
	return text.String()
}

func (c Column) String() string { return c.Name }

func (n Named) String() string { return aliased(n.Expr.String(), n.Column.Name) }

func (k SortKey) String() string {
	text := k.Expr.String()
	if k.Descending {
		text += " DESC"
	}
	switch {
	case k.NullsFirst == k.Descending: // the default
		return text
	case k.NullsFirst:
		return text + " NULLS FIRST"
	}
	return text + " NULLS LAST"
}

func (c AggregateCall) String() string {
	args := Join(c.Args)
	if len(c.Args) == 0 {
		args = "*"
	}
	if c.Distinct {
		args = "DISTINCT " + args
	}
	text := c.Function + "(" + args + ")"
	if c.Filter != nil {
		text += " FILTER (WHERE " + c.Filter.String() + ")"
	}
	return aliased(text, c.Column.Name)
}

func aliased(text, name string) string {
	if name == text || name == "("+text+")" {
		return text
	}
	return text + " AS " + name
}
