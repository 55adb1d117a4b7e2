package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// BadRowOptions returns the options that set the bad-row policy, which every reader takes.
func BadRowOptions() []Option {
	return []Option{
		{Name: "on_error", Type: types.String, Choices: []string{"raise", "skip"}, Doc: "what to do with a row that cannot be read"},
		{Name: "rejects", Type: types.String, Doc: "a file for the rows that are skipped, as JSON lines"},
	}
}

// SkipsBadRows reports whether a reader is to leave out the rows that it cannot read, rather than fail.
func (o Options) SkipsBadRows() bool {
	return o.String("on_error", "") == "skip" || o.Has("rejects") && !o.Has("on_error")
}

// BadRow is a row of a file that cannot be read. It is also how a [function.BadValue] is kept: File then names the
// function, and Line is zero.
type BadRow struct {
	File string
	Line int64 // where the row starts, from 1
	// Offset tells apart rows that start on one line, as those of a JSON array may. Others leave it zero.
	Offset int64
	Column string // empty if the whole row is at fault
	Text   string // the row as it is in the file
	Reason string // what is wrong and, where there is one, the remedy
}

// String names the place and the reason.
func (r BadRow) String() string {
	place := r.File
	if r.Line > 0 {
		place += fmt.Sprintf(": line %d", r.Line)
	}
	if r.Column != "" {
		place += fmt.Sprintf(", column %q", r.Column)
	}
	return place + ": " + r.Reason
}

// place is where a row is. Places order rows as a scan does.
type place struct {
	file         string
	line, offset int64
}

func (r BadRow) place() place { return place{r.File, r.Line, r.Offset} }

func (p place) compare(o place) int {
	return cmp.Or(strings.Compare(p.file, o.file), cmp.Compare(p.line, o.line), cmp.Compare(p.offset, o.offset))
}

// placeSet is a sparse bitmap, so that a file with millions of bad lines costs a few bits for each.
type placeSet map[place]uint64

// add reports whether p is new.
func (s placeSet) add(p place) bool {
	number := &p.line
	if p.offset != 0 {
		number = &p.offset
	}
	bit := uint64(1) << (*number & 63)
	*number |= 63
	word := s[p]
	s[p] = word | bit
	return word&bit == 0
}

// BadRows is the rows that one query leaves out. Each counts once, however often its file is scanned. The zero
// value is ready, and is safe for concurrent use.
type BadRows struct {
	// Account is where rejected rows spill if they are many. It may be nil if they are few.
	Account *memory.Account

	mu      sync.Mutex
	seen    placeSet
	nulled  int64
	skipped map[tally]*Skipped
	rejects map[string]*rejects // by path

	following bool
	followed  []Noted
}

// Skipped sums up the bad rows that were left out of one file, or else those that were passed over, or else
// those for which one function gave NULL.
type Skipped struct {
	Rows       int64
	PassedOver bool
	Nulled     bool
	First      BadRow // without its text
}

type tally struct {
	file       string
	passedOver bool
}

// Reject applies the bad-row policy that a reader's options set. If it returns nil, the reader leaves the row
// out and goes on. It keeps none of the row's strings but File, so they may point into a buffer.
func (b *BadRows) Reject(row BadRow, options Options) error {
	if !options.SkipsBadRows() {
		return errors.New(row.String() + " (on_error = 'skip' leaves such rows out)")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	n := Noted{Row: row, Rejects: options.String("rejects", "")}
	b.follow(n)
	return b.leaveOut(n)
}

func (b *BadRows) leaveOut(n Noted) error {
	if b.count(n.Row, n.PassedOver); n.Rejects == "" {
		return nil
	}
	return b.rejectsAt(n.Rejects).add(n.Row)
}

// PassOver counts a row that a reader leaves out under any policy, as it seems to be a gap or a title but may be data.
func (b *BadRows) PassOver(row BadRow) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.follow(Noted{Row: row, PassedOver: true})
	b.count(row, true)
}

// Expect implements [function.BadValues].
func (b *BadRows) Expect(path string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if path != "" {
		b.rejectsAt(path)
	}
}

// Null implements [function.BadValues].
func (b *BadRows) Null(value function.BadValue, path string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.nulled++ // a function runs once for a row, so each is new
	row := BadRow{File: fmt.Sprintf("function %q", value.Function), Offset: b.nulled, Text: value.Arguments, Reason: value.Reason}
	b.count(row, false)
	b.skipped[tally{file: row.File}].Nulled = true
	if path == "" {
		return nil
	}
	return b.rejectsAt(path).add(row)
}

func (b *BadRows) count(row BadRow, passedOver bool) {
	if b.seen == nil {
		b.seen, b.skipped = placeSet{}, map[tally]*Skipped{}
	}
	if !b.seen.add(row.place()) {
		return
	}
	key := tally{row.File, passedOver}
	file := b.skipped[key]
	if file == nil {
		file = &Skipped{PassedOver: passedOver}
		b.skipped[key] = file
	}
	if file.Rows++; file.Rows == 1 || row.place().compare(file.First.place()) < 0 {
		row.Column, row.Reason, row.Text = strings.Clone(row.Column), strings.Clone(row.Reason), ""
		file.First = row
	}
}

// Skipped returns what has been left out of each file, in the order of their paths.
func (b *BadRows) Skipped() (files []Skipped) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, file := range b.skipped {
		files = append(files, *file)
	}
	slices.SortFunc(files, func(a, b Skipped) int { return a.First.place().compare(b.First.place()) })
	return files
}

// Count returns how many bad rows have been left out.
func (b *BadRows) Count() (rows int64) {
	for _, file := range b.Skipped() {
		if !file.PassedOver {
			rows += file.Rows
		}
	}
	return rows
}
