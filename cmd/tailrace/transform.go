package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/format/matrix/systemds"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/transform"
)

// transformJob is one run of tailrace transform.
type transformJob struct {
	verb, input, spec, meta, output string
	embedding, layout, unseen       string
	matrix, mode                    string
	keep, nulls, csv                []string
	resources                       sqlFlags
}

func newTransformCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "transform",
		Short: "Turn tables into features for machine learning, and back",
		Example: `  tailrace transform encode train.csv --spec spec.json --meta meta.json -o train_features.csv
  tailrace transform apply test.csv --spec spec.json --meta meta.json -o test_features.csv`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("give one of encode, apply and decode") },
	}
	command.AddCommand(
		newTransformVerb("encode", "Fit a transform on INPUT, save it as META, and write the features"),
		newTransformVerb("apply", "Write the features of INPUT, by the transform in META"),
		newTransformVerb("decode", "Turn the features in INPUT back into a table"),
	)
	return command
}

func newTransformVerb(verb, summary string) *cobra.Command {
	j := &transformJob{verb: verb}
	command := &cobra.Command{
		Use:   verb + " INPUT --spec SPEC --meta META -o OUTPUT",
		Short: summary,
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			j.input = args[0]
			settings, err := j.resources.settings(command.Flags().Changed)
			if err := errors.Join(err, j.check()); err != nil {
				return err
			}
			settings.Storage.Stdin, settings.Storage.TempDir = command.InOrStdin(), settings.SpillDir
			if err := interruptible(func(ctx context.Context) error {
				ctx, bars := withProgress(ctx, command.OutOrStdout(), command.ErrOrStderr())
				defer bars.stop()
				return j.run(ctx, settings, bars)
			}); err != nil {
				return failure{err}
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&j.spec, "spec", "", "the `SPEC`: a file of SystemDS's JSON, or the JSON itself")
	flags.StringVar(&j.meta, "meta", "", "the `FILE` of the fitted transform; apply and decode also take SystemDS's metadata")
	flags.StringVarP(&j.output, "output", "o", "", "write to `PATH`, in the format of its extension")
	flags.StringVar(&j.mode, "mode", "", "the `MODE` for data that is there: error, append or overwrite (default overwrite for a file, error for a directory)")
	flags.StringArrayVar(&j.keep, "keep", nil, "copy the column `NAME` to the output, and make no feature of it (repeatable)")
	flags.StringArrayVar(&j.nulls, "null", nil, "read `TEXT` in CSV as a missing value (repeatable)")
	flags.StringArrayVar(&j.csv, "csv", nil, "read CSV with an option of read_csv, as `NAME=VALUE` (repeatable)")
	flags.StringVar(&j.embedding, "embedding", "", "the table at `PATH` has the vectors for word_embedding, after their words if it has any")
	if verb != "decode" {
		flags.StringVar(&j.layout, "layout", "", "write features as `LAYOUT`: columns, or one column that is dense, sparse or auto\n(default columns for CSV and for up to 1000 features, else auto)")
		flags.StringVar(&j.matrix, "matrix", "", "write a matrix and its sidecar, in SystemDS's `FORMAT`: binary, csv, text, mm or libsvm")
		flags.StringVar(&j.unseen, "unseen", string(transform.AsMissing), "the `POLICY` for categories that fitting did not see: missing, error or omit")
	}
	j.resources.addSettings(command)
	return command
}

func (j *transformJob) check() error {
	switch {
	case j.meta == "" || j.output == "":
		return errors.New("give both --meta META and -o OUTPUT")
	case j.spec == "" && j.verb == "encode":
		return errors.New("give --spec SPEC, which says what to do with each column")
	}
	same := func(a, b string) bool {
		a, _ = filepath.Abs(a) // with no working directory both are empty, and no file could be read
		b, _ = filepath.Abs(b)
		return a == b
	}
	for _, path := range []string{j.input, j.spec, j.embedding} {
		if path != "" && (same(path, j.output) || j.verb == "encode" && same(path, j.meta)) {
			return fmt.Errorf("%s would be both read and replaced: choose another path to write to", path)
		}
	}
	for _, option := range j.csv {
		if !strings.Contains(option, "=") {
			return fmt.Errorf("--csv takes NAME=VALUE, such as encoding=windows-1252, not %q", option)
		}
	}
	if same(j.meta, j.output) {
		return errors.New("--meta and -o name the same file: choose another for one")
	}
	return j.stage(&transform.Model{}).CheckOptions()
}

func (j *transformJob) stage(model *transform.Model) transform.Stage {
	if j.verb == "decode" {
		return transform.Stage{Kind: transform.Decode, Model: model}
	}
	stage := transform.Stage{Kind: transform.Encode, Model: model, Layout: transform.Layout(j.layout), Unseen: transform.Policy(j.unseen)}
	const mostColumns = 1000 // beyond it, Parquet's buffers for each column outweigh the data
	if f, _ := formats.Of(j.output); j.matrix != "" {
		stage.Layout = transform.Auto
	} else if j.layout == "" && (f.Name == "csv" || model.Width() <= mostColumns) {
		stage.Layout = transform.Columns
	}
	return stage
}

func (j *transformJob) run(ctx context.Context, settings engine.Settings, stderr io.Writer) error {
	session := engine.NewSession(settings)
	defer session.Close()
	engine.LimitHeap(session.Pool().Limit())
	leave, err := j.resources.ray.attach(ctx, session)
	if err != nil {
		return err
	}
	defer leave()
	spec, err := j.readSpec(ctx, session)
	if err != nil {
		return err
	}
	file, err := session.OpenForTransform(ctx, j.input, j.nulls, j.csv)
	if err != nil {
		return err
	}
	// Fitting passes over the same bad rows as the run that writes, which reports them.
	model, err := j.model(engine.WithBadRows(ctx, func(format.Skipped) {}), session, spec, file)
	if err != nil {
		return err
	}
	stage := j.stage(model)
	plan := &unbound.Transform{Input: file.For(stage, j.keep), Stage: stage, Keep: j.keep}
	var skipped []format.Skipped
	ctx = engine.WithBadRows(withCountsOn(ctx, stderr), func(file format.Skipped) { skipped = append(skipped, file) })
	defer func() { reportSkipped(stderr, skipped) }()
	write := func() error { return j.write(ctx, session, plan) }
	if j.verb == "encode" {
		return session.SaveTransformAfter(ctx, model, j.meta, write)
	}
	return write()
}

func (j *transformJob) write(ctx context.Context, session *engine.Session, plan unbound.Relation) error {
	if j.matrix == "" {
		return session.WriteTransformed(ctx, plan, j.output, j.mode)
	}
	m, err := session.Matrix(ctx, 0, plan)
	if err != nil {
		return err
	}
	defer m.Close()
	return session.WriteMatrix(ctx, m, systemds.Target{Path: j.output, Format: j.matrix, Mode: cmp.Or(storage.Mode(j.mode), storage.Overwrite)})
}

func (j *transformJob) readSpec(ctx context.Context, session *engine.Session) (spec transform.Spec, err error) {
	if strings.HasPrefix(strings.TrimSpace(j.spec), "{") {
		spec, err = transform.ParseSpec(j.spec)
	} else if j.spec != "" {
		spec, err = session.ReadSpec(ctx, j.spec)
	}
	if err == nil && j.embedding != "" {
		spec.Embedding, err = session.ReadEmbedding(ctx, engine.Path(j.embedding))
	}
	return spec, err
}

func (j *transformJob) model(ctx context.Context, session *engine.Session, spec transform.Spec, file *engine.TransformInput) (*transform.Model, error) {
	if j.verb == "encode" {
		for _, name := range j.keep {
			spec.Rules = append(spec.Rules, transform.Rule{Step: transform.Keep, Name: name})
		}
		unfitted, err := spec.Resolve(file.Schema)
		if err != nil {
			return nil, err
		}
		return session.Fit(ctx, spec, file.For(transform.Stage{Kind: transform.TallyInputs, Model: unfitted}, nil))
	}
	model, err := session.LoadTransform(ctx, j.meta)
	switch {
	case j.spec == "" && errors.Is(err, transform.ErrNotAModel):
		return nil, fmt.Errorf("%w: if it is SystemDS's metadata, give its --spec too", err)
	case errors.Is(err, transform.ErrNotAModel):
		return session.ImportTransform(ctx, j.meta, spec)
	case err != nil || j.spec == "":
		return model, err
	}
	return model, spec.Describes(model)
}

// withCountsOn returns a context under which transforms say what they counted.
func withCountsOn(ctx context.Context, stderr io.Writer) context.Context {
	return transform.WithReport(ctx, func(c transform.Counts) {
		_, _ = fmt.Fprintf(stderr, "tailrace: %s\n", c) // there is nowhere else to complain
	})
}
