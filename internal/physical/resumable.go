package physical

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/operator"
	"github.com/tailrace-engine/tailrace/internal/operator/scan"
	"github.com/tailrace-engine/tailrace/internal/operator/stream"
	"github.com/tailrace-engine/tailrace/internal/operator/write"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// resumption makes a plan run one split at a time, and describes it so that another process can tell if its own is the same.
type resumption struct {
	write.Resumable
	functions *function.Registry
}

// adapt changes n and the nodes beneath it in place.
func (r *resumption) adapt(n *Node) error {
	if !isMap(n.Op) {
		return fmt.Errorf("the step `%s` needs rows of other splits: write what comes before it with a checkpoint, and read that in another query", stepText(n.Op))
	}
	for _, input := range n.Inputs {
		if err := r.adapt(input); err != nil {
			return err
		}
	}
	// What is left out of a description is what does not change the rows, or differs between processes.
	described, text := any(n.Op), stepText(n.Op)
	switch op := n.Op.(type) {
	case *scan.Scan:
		if err := checkRepeatable(op); err != nil {
			return err
		}
		bare := *op
		bare.Source.Files, bare.Source.Digest, bare.Source.Name = nil, [2]uint64{}, ""
		for _, file := range op.Source.Files {
			r.Inputs = append(r.Inputs, storage.File{Path: file.Path, Size: file.Size, Modified: file.Modified, Version: file.Version})
		}
		described, n.Op = bare, r.source(&write.Split{Scan: op})
	case *scan.Values:
		n.Op = r.source(&write.Split{Values: op})
	case *stream.Wait:
		described, r.Waits, r.Concurrency = op.Item, true, max(r.Concurrency, op.Concurrency)
		n.Inputs[0] = node(&write.Gauge{}, n.Inputs[0].Columns, n.Inputs[0])
	}
	return r.describe(text, described, n.Columns)
}

// isMap reports whether what an operator gives for a split depends on that split alone.
func isMap(op operator.Operator) bool {
	switch op.(type) {
	case *scan.Scan, *scan.Values, *stream.Project, *stream.Filter, operator.RowWise, *stream.Wait, *stream.Batches, *stream.Union:
		return true
	}
	return false
}

func checkRepeatable(op *scan.Scan) error {
	switch {
	case op.Limit != operator.NoLimit:
		return fmt.Errorf("the step `%s` has a limit: leave that out", stepText(op))
	case op.Source.Format == format.InMemory:
		return fmt.Errorf("the step `%s` reads rows in memory, which may be others in the next run: write them to a file, and read that", stepText(op))
	case slices.ContainsFunc(op.Source.Files, func(f storage.File) bool { return storage.IsStdin(f.Path) }):
		return errors.New("standard input cannot be read again: save it to a file, and read that")
	}
	return nil
}

func (r *resumption) source(split *write.Split) *write.Split {
	split.First = r.Splits
	r.Splits += split.Count()
	return split
}

// attachmentNumber ends the name of a table or function that is attached to a query.
var attachmentNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#\d+`) })

// maxStepText is enough to know a step by.
const maxStepText = 200

func stepText(op operator.Operator) string {
	text := []rune(attachmentNumber().ReplaceAllString(storage.Redact(op.String()), ""))
	if len(text) > maxStepText {
		return string(text[:maxStepText]) + "..."
	}
	return string(text)
}

func (r *resumption) describe(text string, settings ...any) error {
	encoded, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return err
	}
	step := storage.Step{Text: text}
	r.normalize(tree, &step)
	encoded, err = json.Marshal(tree)
	step.Digest = fmt.Sprintf("%x", sha256.Sum256(encoded))
	r.Steps = append(r.Steps, step)
	return err
}

// normalize takes attachments' numbers out of the names of calls and columns, and notes the code of users' functions.
func (r *resumption) normalize(tree any, step *storage.Step) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			r.normalize(item, step)
		}
	case map[string]any:
		if name, ok := tree["Name"].(string); ok && (tree["Op"] != nil || tree["ID"] != nil) {
			if f := r.functions.Scalar(name); f != nil && tree["Column"] == nil && tree["ID"] == nil {
				step.Code += f.Digest
			}
			tree["Name"] = attachmentNumber().ReplaceAllString(name, "")
		}
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			r.normalize(tree[key], step)
		}
	}
}
