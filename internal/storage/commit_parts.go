package storage

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
)

// A directory's files may be staged by other processes, each in a part of the transaction. The one that began it
// still commits alone, and only the files that it has adopted, so a part that is made twice counts once.

// PartFile is a file that a part has staged.
type PartFile struct {
	Name, Partition string
	Rows, Size      int64
}

// Share returns the name by which other processes begin parts of the transaction.
func (t *Transaction) Share() string {
	t.shared = true
	return t.id
}

// BeginPart starts a part of a transaction. It must end with Abort, which spares the files that were handed over.
func (c *Client) BeginPart(ctx context.Context, d Destination, share string) (*Transaction, error) {
	d.Path = Resolve(d.Path)
	store, err := c.writableOf(d.Path)
	if err != nil {
		return nil, err
	}
	// The files have the first process as their writer, so they are not abandoned while that lives.
	return &Transaction{Destination: d, ctx: ctx, journal: newJournal(store, d.Path), id: share + "." + rand.Text(), tidy: func() {}}, nil
}

// HandOver ends a part, whose files must all be closed.
func (t *Transaction) HandOver() []PartFile {
	t.recorded = true
	return t.partFiles()
}

func (t *Transaction) partFiles() (files []PartFile) {
	for _, file := range t.files {
		files = append(files, PartFile{file.name, file.partition, file.Rows, file.Size})
	}
	return files
}

// Adopt adds the file of a part, after those that the transaction has.
func (t *Transaction) Adopt(file PartFile) {
	t.files = append(t.files, &Staged{name: file.Name, partition: file.Partition, Rows: file.Rows, Size: file.Size})
}

// CheckParts fails if this process cannot see the files that it has adopted.
func (t *Transaction) CheckParts() error {
	staged, _, err := t.journal.read(t.ctx)
	if err == nil && slices.ContainsFunc(t.files, func(f *Staged) bool { return staged[t.journal.entryPath(f.name)].Path == "" }) {
		return fmt.Errorf("the workers' %s is not the driver's: write to a disk that all nodes share, or to S3", t.Path)
	}
	return err
}

// clearParts removes what parts have staged and nobody has adopted. What it cannot is left to a later write.
func (t *Transaction) clearParts() {
	ctx := context.WithoutCancel(t.ctx)
	staged, _, _ := t.journal.read(ctx)
	for _, file := range t.files {
		delete(staged, t.journal.entryPath(file.name))
	}
	abandoned := abandonedAmong(staged)
	_ = t.journal.removeEntries(ctx, staged, func(file File) bool {
		return writerOf(file.Path) == t.id || isTemporary(file.Path) && abandoned[writerOf(file.Path)]
	})
}
