package format

import (
	"fmt"
	"sync/atomic"
)

// BadRow is a row of a file that cannot be read. As an error it names the place and the reason.
type BadRow struct {
	File string
	Line int64 // where the row starts, from 1
	// Offset tells apart rows that start on one line, as those of a JSON array may. Others leave it zero.
	Offset int64
	Column string // empty if the whole row is at fault
	Text   string // the row as it is in the file
	Reason string // what is wrong and, where there is one, the remedy
}

func (r BadRow) Error() string {
	place := fmt.Sprintf("%s: line %d", r.File, r.Line)
	if r.Column != "" {
		place += fmt.Sprintf(", column %q", r.Column)
	}
	return fmt.Sprintf("%s: %s (on_error = 'skip' leaves such rows out)", place, r.Reason)
}

// SkipsBadRows reports whether a reader is to leave out the rows that it cannot read, rather than fail.
func (o Options) SkipsBadRows() bool {
	return o.String("on_error", "") == "skip" || o.Has("rejects") && !o.Has("on_error")
}

// BadRows counts the rows that one query leaves out. Its zero value is ready, and is safe for concurrent use.
type BadRows struct {
	count atomic.Int64
}

// Reject applies the bad-row policy that a reader's options set. If it returns nil, the reader leaves the row
// out and goes on. It keeps none of the row's strings but File, so they may point into a buffer.
func (b *BadRows) Reject(row BadRow, options Options) error {
	if !options.SkipsBadRows() {
		return fmt.Errorf("%s", row.Error())
	}
	b.count.Add(1)
	return nil
}

// Count returns how many rows have been left out.
func (b *BadRows) Count() int64 { return b.count.Load() }
