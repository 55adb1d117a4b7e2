package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/transform"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// ReadSpec reads the file of a transform's spec.
func (s *Session) ReadSpec(ctx context.Context, path string) (transform.Spec, error) {
	text, err := transform.ReadFile(ctx, s.storage, path, func(size int64) error {
		if size > transform.MaxSpecBytes {
			return transform.ErrLargeSpec
		}
		return nil
	})
	if err != nil {
		return transform.Spec{}, redact(err)
	}
	spec, err := transform.ParseSpec(string(text))
	if err != nil {
		return spec, redact(fmt.Errorf("%s: %w", path, err))
	}
	return spec, nil
}

// ReadEmbedding reads a table of word vectors. Its first column is their words if it is text, and the rest are
// numbers or lists of them.
func (s *Session) ReadEmbedding(ctx context.Context, relation unbound.Relation, attachments ...*Attachment) (*transform.Embedding, error) {
	result, err := s.Query(ctx, relation, attachments...)
	if err != nil {
		return nil, err
	}
	return transform.ReadEmbedding(result.Schema, result.Batches, s.pool.Account("the embedding"))
}

// TransformInput is the table in some files, which the command line transforms.
type TransformInput struct {
	Schema   types.Schema
	relation unbound.Relation
	csv      *unbound.TableCall // the same, if its types were only inferred
}

// OpenForTransform opens the table at a path. In CSV, space around a field is dropped and a row of empty fields is
// kept, as in SystemDS, unless the options, each NAME=VALUE, say otherwise. Nulls are more texts that stand for NULL.
// If the path cannot be listed, reading its schema says why.
func (s *Session) OpenForTransform(ctx context.Context, path string, nulls, options []string) (*TransformInput, error) {
	call := Path(path).(*unbound.TableCall)
	in := &TransformInput{relation: call}
	formatName := ""
	if storage.IsStdin(path) {
		call.Function, formatName = "read_csv", "csv"
	}
	if sidecars, _ := s.storage.List(ctx, strings.TrimRight(path, "/")+".mtd"); len(sidecars) == 1 && !storage.IsGlob(path) {
		call.Function = "read_systemds"
	} else if source, err := formats.NewSource(ctx, &format.Env{Storage: s.storage}, formatName, path); err == nil && source.Format == "csv" {
		in.csv, call.Options = call, csvOptions(nulls, options)
	}
	schema, err := s.Schema(ctx, in.relation)
	if in.Schema = schema; err == nil && in.csv == nil && len(nulls)+len(options) > 0 {
		return nil, errors.New("--null and --csv are for CSV without a sidecar, and the input is not that")
	}
	return in, err
}

func csvOptions(nulls, given []string) (options []unbound.Item) {
	values := map[string]types.Value{"trim": types.BoolValue(true), "keep_blank_rows": types.BoolValue(true)}
	if len(nulls) > 0 {
		list := types.Value{Type: types.List(types.String)}
		for _, text := range append(nulls, "") {
			list.Items = append(list.Items, types.StringValue(text))
		}
		values["nullstr"] = list
	}
	for _, option := range given {
		name, value, _ := strings.Cut(option, "=")
		values[strings.ToLower(strings.TrimSpace(name))] = types.StringValue(value)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		options = append(options, literalOption(name, values[name]))
	}
	return options
}

func literalOption(name string, value types.Value) unbound.Item {
	return unbound.Item{Alias: unbound.Name{Text: name}, Expr: &unbound.Literal{Value: value}}
}

// For returns the table as a stage is to read it. What one CSV file's cells happen to look like must not decide how
// the next is encoded, so its categories are read as the text that is there, and its numbers as DOUBLE.
func (in *TransformInput) For(stage transform.Stage, keep []string) unbound.Relation {
	inputs, _, err := stage.Match(in.Schema, keep)
	if in.csv == nil || stage.Kind == transform.Decode || err != nil { // binding reports the error
		return in.relation
	}
	call, widened := *in.csv, &unbound.Star{}
	asText := types.Value{Type: types.Struct()}
	for i, at := range inputs {
		f := in.Schema[at]
		if name := (unbound.Name{Text: f.Name, Exact: true}); !stage.Model.Columns[i].ReadsNumbers() {
			asText.Type.Fields = append(asText.Type.Fields, types.Field{Name: f.Name, Type: types.String})
			asText.Items = append(asText.Items, types.NullValue(types.String))
		} else if f.Type.IsNumeric() {
			number := &unbound.Cast{Arg: &unbound.Column{Path: []unbound.Name{name}}, Type: types.Float64}
			widened.Replace = append(widened.Replace, unbound.Item{Expr: number, Alias: name})
		}
	}
	if len(asText.Items) > 0 {
		call.Options = append([]unbound.Item{literalOption("types", asText)}, call.Options...)
	}
	return &unbound.Select{From: &call, Items: []unbound.Item{{Expr: widened}}}
}

// WriteTransformed writes a relation as a file or a directory. With no mode, only a file is replaced.
func (s *Session) WriteTransformed(ctx context.Context, relation unbound.Relation, path, mode string) error {
	write := &unbound.Write{Input: relation, Path: path}
	if _, oneFile := formats.Of(path); oneFile || mode != "" {
		write.Options = append(write.Options, literalOption("mode", types.StringValue(cmp.Or(mode, string(storage.Overwrite)))))
	}
	result, err := s.Query(ctx, write)
	if err == nil {
		result.Batches(func(_ *vector.Batch, failure error) bool {
			err = failure
			return err == nil
		})
	}
	return err
}
