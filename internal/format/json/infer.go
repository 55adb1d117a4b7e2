package json

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/textfile"
	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// A file of up to wholeBytes is inferred from all of its records. Of a longer one, lines are sampled in
// stretches from the first to the last, and other layouts from their first wholeBytes.
const (
	wholeBytes   = 8 << 20
	stretches    = 32
	stretchBytes = 48 << 10
)

// sample is what has been learnt from some records.
type sample struct {
	records
	root    shape
	count   int64
	bytes   int64
	asDaft  bool
	others  int   // how many records are neither objects nor null
	skipped error // why the first record that is not valid was left out
}

// infer settles the table's layout and schema.
func (t *table) infer(ctx context.Context) error {
	if slices.ContainsFunc(t.givenTypes(), func(f types.Field) bool { return f.Name == "" }) {
		return errors.New("the types of JSON columns are given by name, as in {'id': 'BIGINT'}")
	}
	account := t.env.Pool.Account("reading JSON")
	s := &sample{records: records{buffer: t.file.NewBuffer(ctx, account)}, asDaft: t.options.Has(format.AsDaft)}
	defer s.buffer.Close()
	if err := s.chooseLayout(t.options.String("format", "auto")); err != nil {
		return err
	}
	if err := t.gather(ctx, s, account); err != nil {
		return err
	}
	if s.count == 0 && s.skipped != nil && !t.options.SkipsBadRows() {
		return s.skipped
	}
	t.layout, t.recordBytes = s.layout, 1+s.bytes/max(s.count, 1)
	t.schema = t.schemaOf(s)
	t.inferred = t.schema
	if !t.unpacked && len(t.schema) != 1 {
		return errors.New("the records are not unpacked into columns, so there is one column, and its name is " + valueColumn)
	}
	return nil
}

func (s *sample) chooseLayout(name string) error {
	switch name {
	case "auto":
		return s.detectLayout()
	case "array":
		s.layout = inArray
	case "concatenated", "unstructured":
		s.layout = concatenated
	}
	return nil
}

func (t *table) gather(ctx context.Context, s *sample, account *memory.Account) error {
	// While sampling, a split is one stretch, or else the whole file.
	defer func() { t.file.SplitBytes = textfile.DefaultSplitBytes }()
	t.file.SplitBytes = t.file.Size() + 1
	switch size := t.options.Int("sample_size", 0); {
	case t.options.Has("columns"):
		return s.addSplit(0, stretchBytes, math.MaxInt64)
	case size < 0:
		return s.addSplit(0, math.MaxInt64, math.MaxInt64)
	case size > 0:
		return s.addSplit(0, math.MaxInt64, size)
	case s.layout != inLines || !t.file.Seekable() || t.file.Size() <= wholeBytes:
		return s.addSplit(0, wholeBytes, math.MaxInt64)
	}
	t.file.SplitBytes = stretchBytes
	var splits []int
	var ranges []storage.Range
	for i := range stretches + 1 { // the last split may be short, so take the one before it too
		splits = append(splits, i*(t.file.Splits()-2)/(stretches-1))
		splits[i] = min(splits[i], t.file.Splits()-1)
		_, stretch := t.file.Ranges(splits[i])
		ranges = append(ranges, stretch...)
	}
	release, err := t.env.Storage.Prefetch(ctx, t.file.Stored, ranges, account)
	if err != nil {
		return err
	}
	defer release()
	for i := 0; i < len(splits) && err == nil; i++ {
		err = s.addSplit(splits[i], math.MaxInt64, math.MaxInt64)
	}
	return err
}

// addSplit adds the valid records of a split, until it comes to an offset or the sample has a number of records.
func (s *sample) addSplit(split int, offset, count int64) error {
	if err := s.seek(split); err != nil {
		return err
	}
	observer, from := sampler{scanner: &s.scanner, asDaft: s.asDaft}, s.offset()
	defer func() { s.bytes += s.offset() - from }()
	for s.offset() < offset && s.count < count {
		switch outcome, err := s.nextFilling(s.check); {
		case err != nil || outcome == finished:
			return err
		case outcome == lost:
			return s.failure()
		case outcome == parsed:
			s.add(&observer)
		case s.count == 0 && s.skipped == nil:
			s.skipped = s.failure()
		}
	}
	return nil
}

func (s *sample) add(observer *sampler) {
	observer.observe(&s.root, s.start)
	if s.count++; s.data[s.start] != '{' && s.data[s.start] != 'n' {
		s.others++
	}
}

// schemaOf decides whether records are unpacked, and returns the columns. A few stray values among
// objects are taken for bad rows, so that they do not cost the file its columns.
func (t *table) schemaOf(s *sample) (schema types.Schema) {
	allGiven := t.options.Has("columns")
	t.unpacked = t.options.Bool("records", s.root.objects >= s.others && (allGiven || s.root.mapValues == nil))
	switch {
	case allGiven:
	case t.unpacked && s.asDaft && t.file.Seekable() && t.file.Size() <= wholeBytes:
		schema = s.root.daftFields(types.Null)
	case t.unpacked && s.asDaft: // a later record may have a value where the sample has none
		schema = s.root.daftFields(types.String)
	case t.unpacked:
		schema = s.root.fields()
	default:
		schema = types.Schema{{Name: valueColumn, Type: s.root.inferType()}}
	}
	for _, given := range t.givenTypes() {
		if at := findField(schema, given.Name); at >= 0 {
			schema[at] = given
		} else {
			schema = append(schema, given)
		}
	}
	return schema
}
