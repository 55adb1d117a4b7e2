package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/zeebo/xxh3"
)

const ledgerVersion = 1

// ledger is a directory of small files, each written once, whole, with a version and a checksum.
type ledger struct{ journal }

type envelope struct {
	Version  int
	Checksum string
	Content  json.RawMessage
}

func checksum(data []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(data)) }

// put reports false if the name is taken. With an error, the file may or may not be there.
func (l ledger) put(ctx context.Context, name string, value any) (bool, error) {
	content, err := json.Marshal(value)
	if err != nil {
		return false, err
	}
	data, err := json.Marshal(envelope{ledgerVersion, checksum(content), content})
	if err == nil {
		err = l.store.createIfAbsent(ctx, l.path(name), data)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return false, fmt.Errorf("cannot write %s: %w", l.path(name), err)
	}
	return err == nil, nil
}

// get reports false if there is no such file.
func (l ledger) get(ctx context.Context, name string, value any) (bool, error) {
	data, err := l.readFile(ctx, l.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("cannot read %s: %w", l.path(name), err)
	}
	var e envelope
	if err = json.Unmarshal(data, &e); e.Version > ledgerVersion {
		return false, fmt.Errorf("%s is of version %d, and this build reads version %d: finish the job with the build that began it, or %s",
			l.path(name), e.Version, ledgerVersion, l.remedy())
	}
	if err != nil || e.Version != ledgerVersion || e.Checksum != checksum(e.Content) || json.Unmarshal(e.Content, value) != nil {
		return false, l.damaged(name)
	}
	return true, nil
}

func (l ledger) damaged(name string) error {
	return fmt.Errorf("the checkpoint's file %s is damaged: %s", l.path(name), l.remedy())
}

func (l ledger) remedy() string { return "remove " + l.dir + " to start the job over" }
