package tailrace

import (
	"cmp"
	"context"

	"github.com/tailrace-engine/tailrace/internal/transform"
)

// Save writes the transform as one file, in place of any at the path. It goes through the storage of the session
// that fitted or loaded it.
func (t *Transform) Save(ctx context.Context, path string) error {
	if t == nil || t.model == nil {
		return errZeroTransform
	}
	return cmp.Or(t.session, DefaultSession()).engine.SaveTransform(ctx, t.model, path)
}

// LoadTransform is [Session.LoadTransform] in the default session.
func LoadTransform(ctx context.Context, path string) (*Transform, error) {
	return DefaultSession().LoadTransform(ctx, path)
}

// LoadTransform reads a file that [Transform.Save] or the command line wrote.
func (s *Session) LoadTransform(ctx context.Context, path string) (*Transform, error) {
	model, err := s.engine.LoadTransform(ctx, path)
	return newTransform(model, s, err)
}

// MarshalJSON returns what [Transform.Save] writes.
func (t *Transform) MarshalJSON() ([]byte, error) {
	if t == nil || t.model == nil {
		return nil, errZeroTransform
	}
	return t.model.MarshalJSON()
}

// UnmarshalJSON reads what [Transform.Save] writes, such as a file that is embedded in the program.
func (t *Transform) UnmarshalJSON(data []byte) (err error) {
	t.model, err = transform.Unmarshal(data)
	return err
}

// ImportTransform reads the metadata frame that SystemDS's transformencode gave for a spec, from binary or CSV.
func (s *Session) ImportTransform(ctx context.Context, path string, spec TransformSpec) (*Transform, error) {
	rules, err := spec.rules()
	if err != nil {
		return nil, err
	}
	model, err := s.engine.ImportTransform(ctx, path, rules)
	return newTransform(model, s, err)
}

// Export writes the transform as SystemDS's metadata frame and its sidecar, in place of any at the path: as CSV if
// that ends in .csv, and otherwise as binary. The frame has no place for scaling or for word vectors.
func (t *Transform) Export(ctx context.Context, path string) error {
	if t == nil || t.model == nil {
		return errZeroTransform
	}
	return cmp.Or(t.session, DefaultSession()).engine.ExportTransform(ctx, t.model, path)
}
