package daft

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// shardStep reads one rank's share of the files, which are dealt out in turn.
type shardStep struct {
	readStep
	Rank, Ranks int
}

func (s shardStep) relation(b *builder) unbound.Relation {
	all := s.readStep.relation(b)
	var scan *unbound.Source
	if read, ok := all.(*unbound.Deferred); ok {
		scan, _ = read.Input.(*unbound.Source)
	}
	if scan == nil {
		b.failf("only a reader of whole files can be sharded")
		return nil
	}
	var share []storage.File
	for i, file := range scan.Source.Files {
		if i%s.Ranks == s.Rank {
			share = append(share, file)
		}
	}
	if share == nil { // the files still give the columns
		return &unbound.Limit{Input: all, Count: bigint(0)}
	}
	scan.Source.SetFiles(share)
	return all
}
