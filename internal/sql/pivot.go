package sql

import "github.com/tailrace-engine/tailrace/internal/logical/unbound"

// pivotQuery parses: PIVOT table ON key [IN (...)], ... [USING aggregate, ...] [GROUP BY key, ...].
func (p *parser) pivotQuery() unbound.Relation {
	pivot := &unbound.Pivot{Pos: p.advance().pos, Input: p.from()}
	p.refuseAny("PIVOT without ON before ", "USING", "GROUP")
	p.expect("ON")
	pivot.On = list(p, p.pivotKey)
	if p.accept("USING") {
		pivot.Aggregates = list(p, p.aliased)
	}
	p.pivotGroups(pivot)
	return pivot
}

// pivotTable parses what follows a table: PIVOT (aggregate, ... FOR key IN (...) ... [GROUP BY key, ...]).
func (p *parser) pivotTable(input unbound.Relation) unbound.Relation {
	pivot := &unbound.Pivot{Pos: p.advance().pos, Input: input}
	p.expect("(")
	pivot.Aggregates = list(p, p.aliased)
	p.expect("FOR")
	for more := true; more; more = !p.at(")") && !p.at("GROUP") {
		pivot.On = append(pivot.On, p.pivotKey())
	}
	p.pivotGroups(pivot)
	p.expect(")")
	return pivot
}

func (p *parser) pivotKey() unbound.PivotKey {
	key := unbound.PivotKey{Expr: p.exprAbove(precMatch)}
	switch {
	case !p.accept("IN"):
	case p.atSubquery():
		key.Query = p.subquery()
	default:
		key.Values = tuple(p, p.pivotValue)
	}
	return key
}

// pivotValue parses a constant and its alias. As in DuckDB, a bare name stands for its text.
func (p *parser) pivotValue() unbound.Item {
	value := p.aliased()
	if c, ok := value.Expr.(*unbound.Column); ok && len(c.Path) == 1 {
		value.Expr = text(c.Pos, c.Path[0].Text)
	}
	return value
}

func (p *parser) pivotGroups(pivot *unbound.Pivot) {
	if pivot.KeysAreRest = !p.clause("GROUP", "BY"); !pivot.KeysAreRest {
		pivot.Keys = list(p, func() unbound.Item { return unbound.Item{Expr: p.column()} })
	}
}

// unpivotQuery parses: UNPIVOT table ON item, ... [INTO NAME name VALUE name, ...].
func (p *parser) unpivotQuery() unbound.Relation {
	unpivot := &unbound.Unpivot{Pos: p.advance().pos, Input: p.from(), Name: unbound.Name{Text: "name"}, Values: []unbound.Name{{Text: "value"}}}
	p.expect("ON")
	unpivot.On = list(p, p.unpivotItem)
	if p.clause("INTO", "NAME") {
		unpivot.Name = p.labelOrString()
		if !p.accept("VALUES") {
			p.expect("VALUE")
		}
		if p.at("(") {
			unpivot.Values = tuple(p, p.labelOrString)
		} else {
			unpivot.Values = list(p, p.labelOrString)
		}
	}
	return unpivot
}

// unpivotTable parses what follows a table: UNPIVOT [INCLUDE NULLS] (values FOR name IN (item, ...)).
func (p *parser) unpivotTable(input unbound.Relation) unbound.Relation {
	unpivot := &unbound.Unpivot{Pos: p.advance().pos, Input: input}
	unpivot.KeepNulls = !p.clause("EXCLUDE", "NULLS") && p.clause("INCLUDE", "NULLS")
	p.expect("(")
	unpivot.Values = oneOrTuple(p, p.name)
	p.expect("FOR")
	unpivot.Name = p.name()
	p.expect("IN")
	unpivot.On = tuple(p, p.unpivotItem)
	p.expect(")")
	return unpivot
}

// unpivotItem parses an expression, or [COLUMNS (] * [EXCLUDE ...] [)].
func (p *parser) unpivotItem() unbound.Item {
	enclosed := p.sees("COLUMNS", "(", "*") && p.accept("COLUMNS", "(")
	if !p.at("*") {
		return p.aliased()
	}
	star := p.editedStar()
	if star.Replace != nil || star.Rename != nil {
		fail(star.Pos, "REPLACE and RENAME are not supported in UNPIVOT")
	}
	if enclosed {
		p.expect(")")
	}
	return unbound.Item{Expr: star}
}
