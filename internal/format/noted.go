package format

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
)

// Noted is a bad row on its way to a later run of a resumable job or to a cluster's driver, which then counts it.
type Noted struct {
	Row        BadRow
	PassedOver bool
	Value      *function.BadValue // in place of Row
	Rejects    string             // the path of its rejects file, if it has one
}

// Follow has b keep the rows that readers leave out, until [BadRows.Take] is called.
func (b *BadRows) Follow() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.following = true
}

func (b *BadRows) follow(n Noted) {
	if !b.following {
		return
	}
	if n.Rejects == "" {
		n.Row.Text = ""
	}
	n.Row.Column, n.Row.Reason, n.Row.Text = strings.Clone(n.Row.Column), strings.Clone(n.Row.Reason), strings.Clone(n.Row.Text)
	b.followed = append(b.followed, n)
}

// Take returns the rows that readers have left out since the last call.
func (b *BadRows) Take() (taken []Noted) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken, b.followed = b.followed, nil
	return taken
}

// EncodeNoted returns what [BadRows.Restore] reads. Unlike JSON, it keeps text that is not UTF-8.
func EncodeNoted(all []Noted) ([]byte, error) {
	if len(all) == 0 {
		return nil, nil
	}
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(all)
	return encoded.Bytes(), err
}

// Restore counts rows that were noted. A reader's row that has been counted already is not counted again.
func (b *BadRows) Restore(encoded []byte) error {
	var all []Noted
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&all); err != nil {
		return fmt.Errorf("cannot read the bad rows of an earlier run: %w", err)
	}
	return b.Add(all)
}

// Add is Restore for rows that need no decoding.
func (b *BadRows) Add(all []Noted) error {
	for _, n := range all {
		if err := b.restore(n); err != nil {
			return err
		}
	}
	return nil
}

func (b *BadRows) restore(n Noted) error {
	if n.Value != nil {
		return b.Null(*n.Value, n.Rejects)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.leaveOut(n)
}
