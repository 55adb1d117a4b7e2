package sql

import (
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func call(pos unbound.Pos, function string, args ...unbound.Expr) *unbound.Call {
	return &unbound.Call{Pos: pos, Function: function, Args: args}
}

func (p *parser) functionName() string { return strings.ToLower(p.advance().text) }

func (p *parser) functionCall() *unbound.Call {
	p.refuse("COLUMNS", "(")
	c := call(p.pos(), p.functionName())
	p.expect("(")
	switch c.Function {
	case "extract":
		p.extractArguments(c)
	case "position":
		p.positionArguments(c)
	case "substring":
		p.substringArguments(c)
	case "overlay":
		p.overlayArguments(c)
	case "grouping_id":
		c.Function = "grouping"
		p.arguments(c)
	case "trim":
		p.trimArguments(c)
	default:
		p.arguments(c)
	}
	p.expect(")")
	if p.accept("WITHIN", "GROUP") {
		p.withinGroup(c)
	}
	if p.accept("FILTER", "(") {
		p.accept("WHERE")
		c.Filter = p.expr()
		p.expect(")")
	}
	p.nullTreatment(c)
	if p.accept("OVER") {
		c.Over = p.over()
	}
	return c
}

func (p *parser) nullTreatment(c *unbound.Call) {
	if !c.IgnoreNulls && !p.accept("RESPECT", "NULLS") {
		c.IgnoreNulls = p.accept("IGNORE", "NULLS")
	}
}

// withinGroup parses (ORDER BY ...), and makes c an ordinary call. The ordered-set aggregates take their values from
// the key, and any other takes its rows in that order.
func (p *parser) withinGroup(c *unbound.Call) {
	if c.OrderBy != nil {
		fail(c.Pos, "a call cannot have both ORDER BY and WITHIN GROUP")
	}
	p.expect("(", "ORDER", "BY")
	keys := list(p, p.sortKey)
	p.expect(")")
	kind, isPercentile := strings.CutPrefix(c.Function, "percentile_")
	switch {
	case c.Function == "mode" && len(c.Args) == 0 && len(keys) == 1:
		c.Args, c.OrderBy = []unbound.Expr{keys[0].Expr}, keys
	case !isPercentile:
		c.OrderBy = keys
	case len(c.Args) != 1 || len(keys) != 1:
		fail(c.Pos, "%s takes one fraction, and one key after WITHIN GROUP", c.Function)
	case keys[0].Descending:
		fail(c.Pos, "%s with a descending key is not supported", c.Function)
	default:
		c.Function, c.Args = "quantile_"+kind, []unbound.Expr{keys[0].Expr, c.Args[0]}
	}
}

// takeNames lists the functions with named arguments, each of which becomes two: the name, and the value.
var takeNames = strings.Fields(`struct_pack struct_insert download upload file audio_file image_file video_file file_size file_exists
	audio_metadata resample video_metadata video_frames video_keyframes decode_image image_header image_hash
	embed_text embed_image classify_text classify_image prompt tokenize_encode tokenize_decode`)

func (p *parser) arguments(c *unbound.Call) {
	if p.at(")") {
		return
	}
	if p.sees("ORDER", "BY") {
		p.unsupported("ORDER BY in a call with no arguments")
	}
	c.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
	if star := p.star(); star != nil {
		c.Args = []unbound.Expr{star}
		return
	}
	for more := true; more; more = p.accept(",") {
		if p.atNamedArgument() {
			if !slices.Contains(takeNames, c.Function) {
				p.unsupported("a named argument")
			}
			c.Args = append(c.Args, text(p.pos(), p.label().Text))
			p.advance()
		}
		c.Args = append(c.Args, p.callArgument(c.Function, len(c.Args)))
	}
	p.nullTreatment(c)
	if p.clause("ORDER", "BY") {
		c.OrderBy = list(p, p.sortKey)
	}
	p.nullTreatment(c)
}

func (p *parser) atNamedArgument() bool { return p.peek(1).key == ":=" || p.peek(1).key == "=>" }

// moreArguments parses the arguments after the first, for a function that also has a syntax of keywords.
func (p *parser) moreArguments(c *unbound.Call) {
	if p.accept(",") {
		c.Args = append(c.Args, list(p, p.expr)...)
	}
}

// extractArguments parses: part FROM value.
func (p *parser) extractArguments(c *unbound.Call) {
	part := text(p.pos(), strings.ToLower(p.labelOrString().Text))
	p.expect("FROM")
	c.Function, c.Args = "date_part", []unbound.Expr{part, p.expr()}
}

// positionArguments parses: part IN text.
func (p *parser) positionArguments(c *unbound.Call) {
	part := p.exprAbove(precMatch)
	p.expect("IN")
	c.Function, c.Args = "strpos", []unbound.Expr{p.expr(), part}
}

// substringArguments parses: text [FROM start] [FOR count].
func (p *parser) substringArguments(c *unbound.Call) {
	c.Args = []unbound.Expr{p.expr()}
	switch {
	case p.accept("FROM"):
		c.Args = append(c.Args, p.expr())
		if p.accept("FOR") {
			c.Args = append(c.Args, p.expr())
		}
	case p.accept("FOR"):
		c.Args = append(c.Args, &unbound.Literal{Pos: c.Pos, Value: types.IntValue(types.Int32, 1)}, p.expr())
		if p.accept("FROM") {
			c.Args[1] = p.expr()
		}
	default:
		p.moreArguments(c)
	}
}

// overlayArguments parses: text PLACING other FROM start [FOR count].
func (p *parser) overlayArguments(c *unbound.Call) {
	c.Args = []unbound.Expr{p.expr()}
	if !p.accept("PLACING") {
		p.moreArguments(c)
		return
	}
	c.Args = append(c.Args, p.expr())
	p.expect("FROM")
	if c.Args = append(c.Args, p.expr()); p.accept("FOR") {
		c.Args = append(c.Args, p.expr())
	}
}

// trimArguments parses: [LEADING | TRAILING | BOTH] [[characters] FROM] text.
func (p *parser) trimArguments(c *unbound.Call) {
	switch {
	case p.accept("LEADING"):
		c.Function = "ltrim"
	case p.accept("TRAILING"):
		c.Function = "rtrim"
	default:
		p.accept("BOTH")
	}
	sawFrom := p.accept("FROM")
	c.Args = []unbound.Expr{p.expr()}
	if !sawFrom && p.accept("FROM") {
		c.Args = []unbound.Expr{p.expr(), c.Args[0]}
		return
	}
	p.moreArguments(c)
}
