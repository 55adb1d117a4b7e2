package join

import (
	"context"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/hint"
	"github.com/tailrace-engine/tailrace/internal/row"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// publishFilters summarises each key of the whole build side, for the scans beneath the probe side.
func (r *run) publishFilters(ctx context.Context, built *hybrid) error {
	for i := range r.Keys {
		r.filters = append(r.filters, r.newFilter(i, built.parts != nil))
	}
	if slices.ContainsFunc(r.filters, func(f hint.Filter) bool { return f.Ints != nil || f.Bloom != nil }) {
		if err := built.eachKeys(ctx, r.newFilterWriter); err != nil {
			return err
		}
	}
	for i, key := range r.Keys {
		if key.Hint != 0 {
			operator.Shared[hint.Slot](r.query, key.Hint).Store(&r.filters[i])
		}
	}
	return nil
}

// newFilter returns an empty summary of a key, if a scan or the index has a use for one. It has only the key's
// range if there is no room for more.
func (r *run) newFilter(i int, spilled bool) (filter hint.Filter) {
	key, keys, most := r.Keys[i], r.ranges[i], r.room()/4
	if key.Comparison != types.Eq || key.Hint == 0 && (spilled || len(r.Keys) > 1) {
		return filter
	}
	if keys.lowest <= keys.highest {
		lowest, highest := types.IntValue(key.Build.Type, keys.lowest), types.IntValue(key.Build.Type, keys.highest)
		filter.Min, filter.Max = &lowest, &highest
		span := uint64(keys.highest - keys.lowest)
		if spilled && span+1 == uint64(r.keyedRows) { // almost surely each value of the range, so not worth reading back
			return filter
		}
		if span/8 < uint64(most) {
			filter.Ints = row.NewIntSet(keys.lowest, keys.highest, r.keyedRows, r.account)
		}
	}
	if filter.Ints == nil && key.Hint != 0 && hint.BloomSize(r.keyedRows) <= most {
		filter.Bloom = hint.NewBloom(r.keyedRows, r.account)
	}
	return filter
}

func (r *run) newFilterWriter() func(*vector.Batch) {
	hashers := make([]*row.Keys, len(r.Keys))
	for i := range hashers {
		hashers[i] = row.NewKeys(r.build.types[i : i+1])
	}
	return func(keys *vector.Batch) {
		for i, filter := range r.filters {
			if filter.Ints != nil {
				filter.Ints.Add(keys.Columns[i])
			} else if filter.Bloom != nil {
				hashers[i].Set(&vector.Batch{Len: keys.Len, Columns: keys.Columns[i : i+1]})
				filter.Bloom.Add(hashers[i].Hash())
			}
		}
	}
}
