package aggregate

import (
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/pipeline"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// partial aggregates what it can within a table of bounded size.
//
// A small table is best when keys are few, clustered or unique. It fails only when the same keys keep
// coming back after they were exported, so it watches a sample of them, and grows if they do.
// If they hardly repeat at all, it turns rows into states for a while without looking for their groups.
type partial struct {
	pipeline.Passive
	table     *table
	add, next pipeline.Push
	width     int // of a state row
	maxGroups int
	exported  map[uint32]bool // the sample
	rows      int             // since the table was empty
	passed    int             // rows and groups that were passed on since the table last grew
	apartRows int             // that are yet to be passed on ungrouped
}

const (
	firstMaxGroups = 1 << 14 // with typical keys and states, about what an L2 cache holds
	firstPoolShare = 32      // which leaves a small pool to the exchange
	mostMaxGroups  = 1 << 22
	sampleOneIn    = 256
	leastRecurring = 5
	mostWagered    = 32 << 20 // bytes of groups, on the word of so few
	maxSample      = 1 << 16
	// Grouping rests for restingTables times the rows of a table, if it has removed under one row in leastGain, and as
	// few keys have come back although the sample has grown to fairSample.
	restingTables, leastGain, fairSample = 8, 8, 256
	// maxCollected keeps exported states small. Rows that are only collected gain nothing by staying.
	maxCollected = 512 << 10
)

func newPartial(t *table, add, next pipeline.Push) *partial {
	width := int64(1)
	for _, column := range t.stateTypes {
		width += int64(column.Layout().Width())
	}
	affordable := t.account.Limit() / int64(firstPoolShare*t.query.Threads) / width
	return &partial{table: t, add: add, next: next, width: int(width), maxGroups: int(min(max(affordable, 2*vector.BatchRows), firstMaxGroups)), exported: map[uint32]bool{}}
}

func (p *partial) Push(b *vector.Batch) error {
	if p.apartRows > 0 {
		return p.pushApart(b)
	}
	if p.table.groups() == 0 {
		p.rows = 0
	}
	p.rows += b.Len
	if err := p.add(b); err != nil {
		return err
	}
	if p.table.mustSpill() {
		defer p.table.release()
		return p.table.export(p.next)
	}
	if p.table.collected() > maxCollected {
		return p.table.export(p.next)
	}
	// Leave room for one more batch, so that the slots need not double.
	if p.table.groups()+vector.BatchRows <= p.maxGroups {
		return nil
	}
	known := len(p.exported)
	sampled, recurring := p.sample()
	// The share of a sample that has been seen before tells how many keys there are. Once as many rows have been passed
	// on, a table for them all is likely to pay.
	keys := sampleOneIn * known * sampled / max(recurring, 1)
	likelyPays := recurring >= leastRecurring && p.passed >= keys && max(keys, 4*p.maxGroups)*p.width <= mostWagered
	switch {
	case (2*recurring > sampled || likelyPays) && p.maxGroups < mostMaxGroups:
		clear(p.exported) // these keys stay in the table, and must not count as having come back
		if p.maxGroups, p.passed = 4*p.maxGroups, 0; likelyPays {
			p.maxGroups = max(p.maxGroups, 1<<bits.Len(uint(keys)))
		}
		p.maxGroups = min(p.maxGroups, mostMaxGroups)
		return nil
	case leastGain*recurring < sampled && len(p.exported) >= fairSample && leastGain*(p.rows-p.table.groups()) < p.rows:
		p.apartRows = restingTables * p.rows
	}
	p.passed += p.table.groups() + max(p.apartRows, 0)
	return p.table.export(p.next)
}

func (p *partial) pushApart(b *vector.Batch) error {
	p.apartRows, p.table.apart = p.apartRows-b.Len, &vector.Batch{}
	defer func() { p.table.apart = nil }()
	if err := p.add(b); err != nil {
		return err
	}
	return p.table.exportApart(p.next)
}

// sample adds some of the table's keys to the sample, and returns how many, and how many were in it already.
func (p *partial) sample() (sampled, recurring int) {
	for hash := range p.table.grouper.Sample(sampleOneIn) {
		if sampled++; p.exported[hash] {
			recurring++
		} else if len(p.exported) < maxSample {
			p.exported[hash] = true
		}
	}
	return sampled, recurring
}

func (p *partial) Flush() error { return p.table.export(p.next) }

func (p *partial) Close() { p.table.release() }
