// Package daft is the front end for Python, whose API is Daft's. As package sql does for text, it turns what
// Python sends into an unbound plan, and it holds all that is known of Daft's names, defaults and semantics.
//
// A plan is a list of JSON nodes with the root last. Each has an "op", and refers to earlier nodes by their
// places, so a plan may be of any depth and share parts. A [step] is a node that gives rows, and a [form] is
// one that gives an expression.
package daft

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Plan is the nodes that Python sends.
type Plan []json.RawMessage

// Held is a table or a function that the server keeps for Python, which knows it by a number.
type Held struct {
	Table       unbound.Relation
	Function    string
	Transform   *transform.Model
	Attachments []*engine.Attachment
}

// Env is what building a plan may use.
type Env struct {
	Context context.Context
	Session *engine.Session
	Held    func(id int64) (Held, error)
}

// ref is the place of an earlier node.
type ref int

// item is an expression with the name of its column.
type item struct {
	Expr ref
	Name string
}

type (
	step interface {
		relation(b *builder) unbound.Relation
	}
	form interface {
		expr(b *builder) unbound.Expr
	}
)

// builder turns nodes into unbound ones, in order. After its first failure its results are dropped.
type builder struct {
	Env
	built        []any        // an unbound.Relation or an unbound.Expr for each node so far
	needsInput   map[ref]bool // the nodes that are or use an [among]
	forms        map[ref]form
	plainSteps   map[ref]bool // the [withColumns] that a later one may join
	attachments  []*engine.Attachment
	wanted       *engine.Attachment // the [unread] source whose pushdowns are asked for
	wantedSchema types.Schema
	err          error
}

// Build returns the plan's relation, and what must be attached to a query of it.
func (p Plan) Build(env Env) (unbound.Relation, []*engine.Attachment, error) {
	b, root := p.build(env)
	return root, b.attachments, b.err
}

func (p Plan) build(env Env) (*builder, unbound.Relation) {
	b := &builder{Env: env, needsInput: map[ref]bool{}, forms: map[ref]form{}, plainSteps: map[ref]bool{}}
	for i := 0; i < len(p) && b.err == nil; i++ {
		b.built = append(b.built, b.node(p[i]))
	}
	return b, b.frame(ref(len(p) - 1))
}

// next returns the place of the node that is being built.
func (b *builder) next() ref { return ref(len(b.built)) }

// HasSQL reports whether the user wrote a query of the plan in SQL.
func (p Plan) HasSQL() bool {
	return slices.ContainsFunc(p, func(text json.RawMessage) bool {
		var head struct{ Op string }
		return json.Unmarshal(text, &head) == nil && head.Op == "sql"
	})
}

func (b *builder) node(text json.RawMessage) any {
	var head struct{ Op string }
	b.fail(json.Unmarshal(text, &head))
	if s, ok := decode(b, steps, head.Op, text); ok {
		if relation := s.relation(b); !b.needsInput[b.next()] {
			return relation
		}
		return b.withInput(s, text)
	}
	if f, ok := decode(b, forms, head.Op, text); ok {
		b.forms[b.next()] = f
		return f.expr(b)
	}
	b.failf("internal error: a plan has no node %q", head.Op)
	return nil
}

// decode returns the node in text, as the type that kinds has for its op.
func decode[T any](b *builder, kinds map[string]T, op string, text json.RawMessage) (node T, ok bool) {
	if kind, ok := kinds[op]; ok {
		node = reflect.New(reflect.TypeOf(kind)).Interface().(T)
		b.fail(json.Unmarshal(text, node))
		return node, b.err == nil
	}
	return node, false
}

func (b *builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *builder) failf(format string, args ...any) { b.fail(fmt.Errorf(format, args...)) }

func earlier[T any](b *builder, at ref) (node T) {
	ok := 0 <= at && int(at) < len(b.built)
	if ok {
		node, ok = b.built[at].(T)
	}
	if !ok {
		b.failf("internal error: node %d of a plan is missing or of the wrong kind", at)
	}
	return node
}

func (b *builder) frame(at ref) unbound.Relation { return earlier[unbound.Relation](b, at) }

func (b *builder) expr(at ref) unbound.Expr {
	if b.needsInput[at] {
		b.needsInput[b.next()] = true
	}
	return earlier[unbound.Expr](b, at)
}

func (b *builder) exprs(refs []ref) []unbound.Expr {
	exprs := make([]unbound.Expr, len(refs))
	for i, at := range refs {
		exprs[i] = b.expr(at)
	}
	return exprs
}

func (b *builder) items(items []item) []unbound.Item {
	named := make([]unbound.Item, len(items))
	for i, item := range items {
		named[i] = unbound.Item{Expr: b.expr(item.Expr), Alias: exact(item.Name)}
	}
	return named
}

func (b *builder) held(id int64) Held {
	held, err := b.Held(id)
	b.fail(err)
	b.attachments = append(b.attachments, held.Attachments...)
	return held
}

func exact(name string) unbound.Name { return unbound.Name{Text: name, Exact: true} }
