package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/version"
)

// MaxFileSize is the most that [Read] takes.
const MaxFileSize = 64 << 20

// Write writes the profile as JSON.
func (p *Profile) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(p)
}

// Save writes the profile to a file.
func (p *Profile) Save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("cannot save the profile: %w", err)
	}
	return errors.Join(p.Write(file), file.Close())
}

// Read reads a profile that [Profile.Write] wrote. Its operators are sure to form a tree.
func Read(r io.Reader) (*Profile, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("this is not a profile: it is over %d MiB", MaxFileSize>>20)
	}
	var p Profile
	switch err := json.Unmarshal(data, &p); {
	case p.Version > Version:
		return nil, version.TooNew("the profile", p.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("this is not a profile: %w", err)
	case p.Version < 1:
		return nil, fmt.Errorf("this is not a profile: it is of version %d", p.Version)
	}
	unclaimed := map[int]bool{}
	for _, op := range slices.Backward(p.Operators) {
		for _, input := range op.Inputs {
			if !unclaimed[input] {
				return nil, fmt.Errorf("the profile is damaged: operator %d cannot have the input %d", op.ID, input)
			}
			unclaimed[input] = false
		}
		if _, seen := unclaimed[op.ID]; seen {
			return nil, fmt.Errorf("the profile is damaged: it has two operators %d", op.ID)
		}
		unclaimed[op.ID] = true
	}
	return &p, nil
}

// Load reads a profile from a file.
func Load(path string) (*Profile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	p, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}
