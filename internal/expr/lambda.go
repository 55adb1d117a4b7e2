package expr

import (
	"fmt"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Lambda is what an [OpLambda] does with each element of its list.
//
// It is closed: Body reads nothing but Inputs, whose ids count from 1 and mean nothing in the plan. The first
// of them are the parameters, and each of the rest stands for one of the expression's last arguments. So code
// that walks or rewrites arguments sees all that a lambda reads, and never meets a parameter.
type Lambda struct {
	Use        LambdaUse
	Inputs     []Column
	Parameters int
	Body       *Expr
}

// LambdaUse says what becomes of a lambda's results.
type LambdaUse uint8

// The uses. Each may have one more parameter, for the element's position from 1.
const (
	Transform LambdaUse = iota // of an element: the list of the results
	Filter                     // of an element: the elements for which it is TRUE
	Reduce                     // of the result so far and an element: the last result
)

func (u LambdaUse) String() string {
	return [...]string{"list_transform", "list_filter", "list_reduce"}[u]
}

// Captures returns those of an expression's arguments that the body reads.
func (l *Lambda) Captures(args []*Expr) []*Expr { return args[len(args)-len(l.Inputs)+l.Parameters:] }

// Apply runs body over a list, which is the first of operands. A reduction's first value may be the second.
// Columns, and the other parts of body for which isCaptured holds, are computed once for each row.
func Apply(use LambdaUse, operands []*Expr, parameters []Column, body *Expr, isCaptured func(*Expr) bool) *Expr {
	l := &Lambda{Use: use, Parameters: len(parameters)}
	e := &Expr{Op: OpLambda, Name: use.String(), Args: slices.Clone(operands), Lambda: l}
	for i, p := range parameters {
		l.Inputs = append(l.Inputs, Column{ColumnID(i + 1), p.Name, p.Type})
	}
	var enclose func(*Expr) *Expr
	enclose = func(part *Expr) *Expr {
		if at := IndexOf(parameters, part.Column); part.Op == OpColumn && at >= 0 {
			return l.Inputs[at].Ref()
		}
		if part.Op == OpLiteral || part.Op != OpColumn && !isCaptured(part) {
			return part.MapArgs(enclose)
		}
		input := Column{ColumnID(len(l.Inputs) + 1), "captured", part.Type}
		l.Inputs, e.Args = append(l.Inputs, input), append(e.Args, part)
		return input.Ref()
	}
	l.Body = enclose(body)
	e.Type = [...]types.Type{types.List(body.Type), types.List(operands[0].Type.Elem()), body.Type}[use]
	e.Properties = function.Properties{
		CanFail:   l.Body.CanFail() || use == Reduce && len(operands) == 1,
		Volatile:  l.Body.Volatile(),
		Expensive: l.Body.Expensive(),
		Waits:     l.Body.Any(func(e *Expr) bool { return e.Properties.Waits }),
	}
	return e
}

func (l *Lambda) equal(o *Lambda) bool {
	return l == o || l != nil && o != nil && l.Parameters == o.Parameters && len(l.Inputs) == len(o.Inputs) && l.Body.Equal(o.Body)
}

func (e *Expr) lambdaString() string {
	l, captured := e.Lambda, map[ColumnID]*Expr{}
	for i, capture := range l.Captures(e.Args) {
		captured[l.Inputs[l.Parameters+i].ID] = capture
	}
	text := fmt.Sprintf("%s(%s, lambda %s: %s", e.Name, e.Args[0], Join(l.Inputs[:l.Parameters]), l.Body.Substitute(captured))
	if len(e.Args) > 1+len(captured) {
		text += ", " + e.Args[1].String()
	}
	return text + ")"
}
