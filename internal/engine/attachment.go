package engine

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// Attachment is a table or function of this process, under a name that no other has. A plan that uses the
// name must be given the attachment too, so it lives only as long as something can still run that plan.
type Attachment struct {
	name      string
	table     format.Table
	function  *function.Scalar
	aggregate *function.Aggregate
}

// attachedFormat is the format of a source that names an attachment.
const attachedFormat = format.InMemory

var lastAttachment atomic.Uint64

func uniqueName(name string) string { return fmt.Sprintf("%s#%d", name, lastAttachment.Add(1)) }

// AttachTable returns a relation that scans table, and the attachment that it needs.
func AttachTable(name string, table format.Table) (unbound.Relation, *Attachment) {
	a := &Attachment{name: uniqueName(name), table: table}
	return &unbound.Source{Source: format.Source{Format: attachedFormat, Name: a.name}}, a
}

// AttachFunction returns the name by which to call f, and the attachment that such a call needs.
func AttachFunction(f function.Scalar) (string, *Attachment) {
	f.Name = uniqueName(f.Name)
	return f.Name, &Attachment{name: f.Name, function: &f}
}

// AttachAggregate is AttachFunction for an aggregate.
func AttachAggregate(f function.Aggregate) (string, *Attachment) {
	f.Name = uniqueName(f.Name)
	return f.Name, &Attachment{name: f.Name, aggregate: &f}
}

// attached is the attachments of one query, by name.
type attached map[string]*Attachment

func (all attached) add(attachments []*Attachment) {
	for _, a := range attachments {
		all[a.name] = a
	}
}

// extend returns registry with the attached functions added.
func (all attached) extend(registry *function.Registry) *function.Registry {
	var functions []function.Scalar
	var aggregates []function.Aggregate
	for _, a := range all {
		if a.function != nil {
			functions = append(functions, *a.function)
		} else if a.aggregate != nil {
			aggregates = append(aggregates, *a.aggregate)
		}
	}
	if len(functions)+len(aggregates) == 0 {
		return registry
	}
	return registry.With(functions, aggregates)
}

// open is a [format.Opener].
func (all attached) open(_ context.Context, source format.Source) (format.Table, error) {
	if a := all[source.Name]; a != nil && a.table != nil {
		return a.table, nil
	}
	return nil, fmt.Errorf("internal error: the table %s is not attached to this query", source.Name)
}
