package engine

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// Scans returns how the optimized plan of a relation reads one of its attached tables.
func (s *Session) Scans(ctx context.Context, relation unbound.Relation, table *Attachment, attachments ...*Attachment) (scans []*logical.Scan, err error) {
	defer recoverBug(&err)
	plans, err := s.newQuery(ctx, s.catalog.Load(), attachments).plan(relation)
	if err != nil {
		return nil, err
	}
	plans.optimized.Visit(func(node *logical.Node) {
		if scan, ok := node.Op.(*logical.Scan); ok && scan.Source.Format == attachedFormat && scan.Source.Name == table.name {
			scans = append(scans, scan)
		}
	})
	return scans, nil
}
