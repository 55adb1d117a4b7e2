package sql

import "github.com/tailrace-engine/tailrace/internal/logical/unbound"

// usingSample parses USING SAMPLE and USING SHUFFLE, which apply to the whole of a block's FROM.
func (p *parser) usingSample(block *unbound.Select) {
	for block.From != nil {
		switch pos := p.pos(); {
		case p.accept("USING", "SAMPLE"):
			block.From = p.sample(pos, block.From)
		case p.accept("USING", "SHUFFLE"):
			block.From = &unbound.Shuffle{Pos: pos, Input: block.From, Seed: p.repeatable()}
		default:
			return
		}
		p.sink()
	}
}

// sample parses [method] (size) [REPEATABLE (seed)], or size [(method [, seed])].
func (p *parser) sample(pos unbound.Pos, input unbound.Relation) unbound.Relation {
	sample := &unbound.Sample{Pos: pos, Input: input}
	method := ""
	if p.atName() {
		method = p.sampleMethod()
	}
	enclosed := p.accept("(")
	sample.Size = p.sampleNumber()
	sample.Percent = p.accept("%") || p.accept("PERCENT")
	inRows := !sample.Percent && p.acceptRows()
	if enclosed {
		p.expect(")")
	} else if method == "" && p.accept("(") {
		if method = p.sampleMethod(); p.accept(",") {
			sample.Seed = p.sampleNumber()
		}
		p.expect(")")
	}
	if sample.Seed == nil {
		sample.Seed = p.repeatable()
	}
	byChance := method == "BERNOULLI" || method == "SYSTEM"
	switch {
	case byChance && inRows:
		fail(pos, "a %s sample takes a percentage, and not a number of rows", method)
	case method == "RESERVOIR" && sample.Percent:
		fail(pos, "a RESERVOIR sample with a percentage is not supported; give a number of rows, or leave out the method")
	}
	sample.Percent = sample.Percent || byChance
	return sample
}

func (p *parser) sampleMethod() string {
	if !p.at("BERNOULLI") && !p.at("SYSTEM") && !p.at("RESERVOIR") {
		p.expected("BERNOULLI, SYSTEM or RESERVOIR")
	}
	return p.advance().key
}

// sampleNumber parses a number but no operator after it, since % there means percent.
func (p *parser) sampleNumber() unbound.Expr {
	if kind := p.peek(0).kind; kind != numberToken && kind != parameterToken && !p.sees("-") {
		p.expected("a number")
	}
	return p.prefix()
}

func (p *parser) repeatable() unbound.Expr {
	if !p.accept("REPEATABLE") {
		return nil
	}
	return parenthesised(p, p.expr)
}
