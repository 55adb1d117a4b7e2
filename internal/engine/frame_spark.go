package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/frame"
	"github.com/tailrace-engine/tailrace/internal/frame/spark"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// SparkTarget says where and how to write a frame for Spark.
type SparkTarget struct {
	Path     string
	Mode     storage.Mode
	Index    bool  // whether to put SystemDS's index column first
	PartSize int64 // about how many bytes a part gets, or 0 for the default
}

// sparkPartSize is what Spark reads as one partition by default.
const sparkPartSize = 128 << 20

// WriteSpark writes a frame as a directory of Parquet parts, and then the manifest of their offsets.
func (s *Session) WriteSpark(ctx context.Context, f *frame.Frame, to SparkTarget) (*spark.Manifest, error) {
	if to.Mode = cmp.Or(to.Mode, storage.ErrorIfExists); to.Mode != storage.ErrorIfExists && to.Mode != storage.Overwrite {
		return nil, fmt.Errorf("the mode must be error or overwrite, but is %q", to.Mode)
	} else if to.Path == "" {
		return nil, errors.New("no path was given: name a directory")
	}
	rows, manifest, err := spark.Export(f, to.Index)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	input, attachment := ScanFrame(rows)
	write := &unbound.Write{Input: input, Path: strings.TrimSuffix(to.Path, "/") + "/"}
	for _, option := range [][2]string{{"mode", string(to.Mode)}, {"file_size", strconv.FormatInt(cmp.Or(to.PartSize, sparkPartSize), 10)}} {
		write.Options = append(write.Options, unbound.Item{Alias: unbound.Name{Text: option[0]}, Expr: &unbound.Literal{Value: types.StringValue(option[1])}})
	}
	files, err := s.newQuery(ctx, s.catalog.Load(), []*Attachment{attachment}).Evaluate(write)
	if err != nil {
		return nil, redact(err)
	}
	for _, file := range files {
		manifest.Add(file[0].String(), file[1].Int(), file[2].Int())
	}
	return manifest, manifest.Write(ctx, s.storage, to.Path)
}

// ReadSpark returns the frame of a directory of Parquet parts: in the order of its index column if it has one, and
// otherwise in that of the parts. Unless inPlace is set, the rows are copied, so that the directory may be removed.
func (s *Session) ReadSpark(ctx context.Context, path string, inPlace bool) (*frame.Frame, error) {
	source, err := formats.NewSource(ctx, &format.Env{Storage: s.storage}, "parquet", path)
	if err != nil {
		return nil, err
	}
	files, err := spark.Arrange(ctx, s.storage, path, source.Files)
	if err != nil {
		return nil, err
	}
	source.SetFiles(files)
	parts, err := s.Frame(ctx, &unbound.Source{Source: source})
	if err != nil {
		return nil, err
	}
	defer parts.Close()
	request := format.Request{Context: ctx, Account: s.pool.Account("scan")}
	f, err := spark.Import(parts, request)
	switch {
	case errors.Is(err, spark.ErrUnordered):
		input, attachment := ScanFrame(parts)
		key := unbound.SortKey{Expr: &unbound.Column{Path: []unbound.Name{{Text: spark.IndexColumn, Exact: true}}}}
		sorted, err := s.Frame(ctx, &unbound.Sort{Input: input, Keys: []unbound.SortKey{key}}, attachment)
		if err != nil {
			return nil, err
		}
		defer sorted.Close()
		return spark.ImportSorted(sorted, request)
	case err != nil || inPlace:
		return f, err
	}
	defer f.Close()
	result, err := s.queryFrame(ctx, f)
	if err != nil {
		return nil, err
	}
	return s.storedFrame(result)
}
