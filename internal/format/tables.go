package format

import (
	"context"
	"fmt"
	"sync"
)

// Tables opens the sources of one query, each once, so that planning and running share their footers
// and nothing is remembered from one query to the next. It is safe for concurrent use.
type Tables struct {
	Env     *Env
	openers map[string]Opener

	mu     sync.Mutex
	opened map[string]Table
}

// NewTables returns a set of tables in the given formats.
func NewTables(env *Env, openers map[string]Opener) *Tables {
	return &Tables{Env: env, openers: openers, opened: map[string]Table{}}
}

// Open returns the table that source describes.
func (t *Tables) Open(ctx context.Context, source Source) (Table, error) {
	key, err := source.key()
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if table, ok := t.opened[key]; ok {
		return table, nil
	}
	open, ok := t.openers[source.Format]
	if !ok {
		return nil, fmt.Errorf("%s: unknown format %q", source.Name, source.Format)
	}
	table, err := open(ctx, source)
	if err != nil {
		return nil, err
	}
	t.opened[key] = table
	return table, nil
}
