package daft

import (
	"slices"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

type withColumns selection

// relation joins a step to the one before if it uses none of that one's columns. Each step that stays hands on every
// column, so a long chain of them would take quadratic time to plan.
func (w withColumns) relation(b *builder) unbound.Relation {
	input, items := b.frame(w.Input), b.items(w.Items)
	touched, plain := b.columnsOf(w.Items)
	before, ok := input.(*unbound.WithColumns)
	if b.plainSteps[b.next()] = plain; !plain || !ok || !b.plainSteps[w.Input] {
		return adding(input, items...)
	}
	if slices.ContainsFunc(before.Items, func(item unbound.Item) bool { return touched[item.Alias.Text] }) {
		return adding(input, items...)
	}
	return adding(before.Input, slices.Concat(before.Items, items)...)
}

// columnsOf returns the names that items read or give, and whether each is only built-in functions of its own row.
func (b *builder) columnsOf(items []item) (names map[string]bool, plain bool) {
	names = map[string]bool{}
	var pending []ref
	for _, item := range items {
		names[item.Name], pending = true, append(pending, item.Expr)
	}
	for seen := map[ref]bool{}; len(pending) > 0; pending = pending[1:] {
		switch f := b.forms[pending[0]].(type) {
		case *column:
			names[f.Name] = true
		case *literal:
		case *call:
			if f.Name == "explode" {
				return nil, false
			}
			if !seen[pending[0]] {
				seen[pending[0]], pending = true, append(pending, f.Args...)
			}
		default:
			return nil, false
		}
	}
	return names, true
}
