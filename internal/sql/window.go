package sql

import (
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// windows is the named windows of one query. Most uses come before the WINDOW clause, and so are filled in at the end.
type windows struct {
	named map[string]*unbound.Window // by name, in lower case
	uses  []windowUse
}

// windowUse is a window that starts from a named one.
type windowUse struct {
	pos    unbound.Pos
	base   string
	window *unbound.Window
}

// scopeWindows starts a new set of named windows, and returns the function that ends it.
func (p *parser) scopeWindows() (end func()) {
	outer := p.windows
	p.windows = windows{}
	return func() {
		p.resolveWindows()
		p.windows = outer
	}
}

// resolveWindows completes each use so far with the window that it names.
func (p *parser) resolveWindows() {
	for _, use := range p.windows.uses {
		p.extend(use)
	}
	p.windows.uses = nil
}

func (p *parser) extend(use windowUse) {
	base, w := p.windows.named[strings.ToLower(use.base)], use.window
	switch {
	case base == nil:
		fail(use.pos, "unknown window %q; define it with WINDOW name AS (...)", clip(use.base))
	case w.Partition != nil:
		fail(use.pos, "a window that extends %q cannot have its own PARTITION BY", clip(use.base))
	case w.OrderBy != nil && base.OrderBy != nil:
		fail(use.pos, "window %q already has an ORDER BY", clip(use.base))
	case base.Frame != nil && (w.OrderBy != nil || w.Frame != nil):
		fail(use.pos, "window %q has a frame, so it cannot be extended", clip(use.base))
	}
	w.Partition = base.Partition
	if w.OrderBy == nil {
		w.OrderBy = base.OrderBy
	}
	if w.Frame == nil {
		w.Frame = base.Frame
	}
}

// windowClause parses the definitions after WINDOW. Each may extend one before it.
func (p *parser) windowClause() {
	p.windows.named = map[string]*unbound.Window{}
	for more := true; more; more = p.accept(",") {
		pos, name := p.pos(), p.name().Text
		if p.windows.named[strings.ToLower(name)] != nil {
			fail(pos, "WINDOW defines %q twice", clip(name))
		}
		p.expect("AS")
		before := p.windowCalls
		use := parenthesised(p, p.windowDefinition)
		if p.windowCalls > before { // which could also make a window contain itself
			fail(pos, "the definition of a window cannot call a window function")
		}
		if use.base != "" {
			p.extend(use)
		}
		p.windows.named[strings.ToLower(name)] = use.window
	}
}

// over parses what follows OVER.
func (p *parser) over() *unbound.Window {
	p.windowCalls++
	var use windowUse
	if p.at("(") {
		use = parenthesised(p, p.windowDefinition)
	} else {
		use = windowUse{p.pos(), p.name().Text, &unbound.Window{}}
	}
	if use.base != "" {
		p.windows.uses = append(p.windows.uses, use)
	}
	return use.window
}

func (p *parser) windowDefinition() windowUse {
	use := windowUse{pos: p.pos(), window: &unbound.Window{}}
	if !p.at("PARTITION") && !p.at("ROWS") && !p.at("RANGE") && !p.at("GROUPS") && p.atName() && p.peek(1).key != "BY" {
		use.base = p.name().Text
	}
	if p.clause("PARTITION", "BY") {
		use.window.Partition = list(p, p.expr)
	}
	if p.clause("ORDER", "BY") {
		use.window.OrderBy = list(p, p.sortKey)
	}
	for units, word := range unbound.FrameUnitWords {
		if p.at(word) {
			use.window.Frame = p.frame(expr.FrameUnits(units))
			break
		}
	}
	return use
}

func (p *parser) frame(units expr.FrameUnits) *unbound.Frame {
	pos, between := p.advance().pos, p.accept("BETWEEN")
	frame := &unbound.Frame{Units: units, Start: p.frameBound(), End: unbound.FrameBound{Kind: expr.CurrentRow}}
	if between {
		p.expect("AND")
		frame.End = p.frameBound()
	}
	if err := frame.Check(pos); err != nil {
		panic(bailout{err})
	}
	if !p.accept("EXCLUDE") {
		return frame
	}
	for exclusion, words := range unbound.ExclusionWords {
		if p.accept(strings.Fields(words)...) {
			frame.Exclude = expr.FrameExclusion(exclusion)
			return frame
		}
	}
	p.expected("CURRENT ROW, GROUP, TIES or NO OTHERS")
	return nil
}

func (p *parser) frameBound() unbound.FrameBound {
	if p.accept("CURRENT", "ROW") {
		return unbound.FrameBound{Kind: expr.CurrentRow}
	}
	before, after := unbound.FrameBound{Kind: expr.UnboundedPreceding}, unbound.FrameBound{Kind: expr.UnboundedFollowing}
	if !p.accept("UNBOUNDED") {
		offset := p.exprAbove(precNot)
		before, after = unbound.FrameBound{Kind: expr.Preceding, Offset: offset}, unbound.FrameBound{Kind: expr.Following, Offset: offset}
	}
	if p.accept("PRECEDING") {
		return before
	}
	if !p.accept("FOLLOWING") {
		p.expected("PRECEDING or FOLLOWING")
	}
	return after
}
