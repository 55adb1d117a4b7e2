package storage

import (
	"errors"
	"fmt"
	"slices"
)

// Job is what must stay the same from one run of a resumable write to the next.
type Job struct {
	Steps  []Step // each after those that it reads
	Inputs []File
	Splits int
}

// Step is a step of a job's plan.
type Step struct {
	Text   string // for people
	Digest string // of all that bears on its rows
	Code   string `json:",omitempty"` // a digest of its users' functions
}

// changeSince explains how a job differs from the recorded one, or returns nil.
func (j Job) changeSince(recorded Job) error {
	if err := changeOfInputs(recorded.Inputs, j.Inputs); err != nil {
		return fmt.Errorf("the input has changed: %w", err)
	}
	for i := range min(len(j.Steps), len(recorded.Steps)) {
		switch was, is := recorded.Steps[i], j.Steps[i]; {
		case was.Text != is.Text:
			if was.Digest != is.Digest || was.Code != is.Code {
				return fmt.Errorf("the plan has changed: the step `%s` is now `%s`", was.Text, is.Text)
			}
		case was.Code != is.Code:
			return fmt.Errorf("the plan has changed: a function in the step `%s` has other code or arguments", is.Text)
		case was.Digest != is.Digest:
			return fmt.Errorf("the plan has changed: the step `%s` has other options, values or types", is.Text)
		}
	}
	if len(j.Steps) != len(recorded.Steps) || j.Splits != recorded.Splits {
		return errors.New("the plan has changed: it has other steps")
	}
	return nil
}

func changeOfInputs(before, now []File) error {
	left := map[string]File{}
	for _, file := range before {
		left[file.Path] = file
	}
	seen := map[string]bool{}
	for _, is := range now {
		switch was, ok := left[is.Path]; {
		case !ok:
			return fmt.Errorf("%s is new", is.Path)
		case was.Size != is.Size || was.Version != is.Version || is.Version == "" && !was.Modified.Equal(is.Modified):
			return fmt.Errorf("%s has been modified", is.Path)
		}
		seen[is.Path] = true
	}
	if i := slices.IndexFunc(before, func(file File) bool { return !seen[file.Path] }); i >= 0 {
		return fmt.Errorf("%s is no longer read", before[i].Path)
	}
	return nil
}
