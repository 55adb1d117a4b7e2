package stream

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/memory"
)

// scratch is the memory that the calls of a stage reserve while they work on a batch. Past its limit they go one at
// a time, and that one waits for nothing, so they cannot deadlock.
type scratch struct {
	account *memory.Account
	limit   int64
	beyond  chan struct{} // held by the call that may pass the limit
}

func newScratch(account *memory.Account) *scratch {
	return &scratch{account: account, limit: account.Limit() / windowShare, beyond: make(chan struct{}, 1)}
}

// claim is one worker's part of the scratch memory.
type claim struct {
	*scratch
	ctx      context.Context
	held     int
	isBeyond bool
}

func (c *claim) reserve(bytes int) error {
	if !c.isBeyond && c.account.Used()+int64(bytes) > c.limit {
		select {
		case c.beyond <- struct{}{}:
			c.isBeyond = true
		case <-c.ctx.Done():
			return c.ctx.Err()
		}
	}
	if int64(bytes) > c.account.Limit() {
		if err := c.account.Require(bytes); err != nil {
			return err
		}
	}
	c.held += bytes
	c.account.Charge(bytes)
	return nil
}

func (c *claim) release() {
	c.account.Charge(-c.held)
	if c.held = 0; c.isBeyond {
		c.isBeyond = false
		<-c.beyond
	}
}
