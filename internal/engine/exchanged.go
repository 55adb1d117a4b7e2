package engine

import "github.com/tailrace-engine/tailrace/internal/vector"

// BytesExchanged returns how many bytes have gone from one partition to another: into the exchanges of the session's
// plans, or across the border of a matrix's block.
func (s *Session) BytesExchanged() int64 { return s.exchanged.Load() }

// counting returns a transit that counts each batch, and then hands it to next unless that is nil.
func (s *Session) counting(next func(*vector.Batch) (*vector.Batch, error)) func(*vector.Batch) (*vector.Batch, error) {
	return func(b *vector.Batch) (*vector.Batch, error) {
		if s.exchanged.Add(int64(b.Size(0, b.Len))); next == nil {
			return b, nil
		}
		return next(b)
	}
}
