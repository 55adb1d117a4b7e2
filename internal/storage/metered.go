package storage

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

// metered has a local file count its bytes for the operator that ctx was given to. A remote one's are counted as they arrive.
func metered(ctx context.Context, reader Reader) Reader {
	if meter := profile.MeterOf(ctx); meter != nil {
		return meteredReader{reader, meter}
	}
	return reader
}

type meteredReader struct {
	Reader
	meter *profile.Meter
}

func (r meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.Reader.ReadAt(p, offset)
	r.meter.Add(profile.Counters{BytesRead: int64(n)})
	return n, err
}
