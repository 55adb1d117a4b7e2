package server

import (
	"github.com/tailrace-engine/tailrace/internal/daft"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/inmemory"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

var queryCalls = map[string]handler{"schema": handle(schemaOf), "run": handle(run), "upload": upload}

// planned is the arguments of a call on a plan.
type planned struct{ Plan daft.Plan }

func (c *call) build(plan daft.Plan) (unbound.Relation, []*engine.Attachment, error) {
	return plan.Build(daft.Env{Context: c.ctx, Session: c.session, Held: func(id int64) (daft.Held, error) {
		thing, err := c.find(id)
		return thing.Held, err
	}})
}

func schemaOf(c *call, args planned) (any, error) {
	relation, attachments, err := c.build(args.Plan)
	if err != nil {
		return nil, err
	}
	schema, err := c.session.Schema(c.ctx, relation, attachments...)
	return wire.Schema(schema), err
}

func run(c *call, args planned) (any, error) {
	relation, attachments, err := c.build(args.Plan)
	if err != nil {
		return nil, err
	}
	result, err := c.session.Query(c.ctx, relation, attachments...)
	if err != nil {
		return nil, err
	}
	for batch, err := range result.Batches {
		var body []byte
		if err == nil {
			body, err = wire.Encode(result.Schema, batch)
		}
		if err == nil {
			err = c.conn.Send(map[string]bool{"rows": true}, body)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func upload(c *call) (any, error) {
	schema, batches, err := wire.Decode(c.Body)
	if err != nil {
		return nil, err
	}
	relation, attachment := engine.AttachTable("rows", inmemory.New(schema, batches))
	return c.hold(held{Held: daft.Held{Table: relation, Attachments: []*engine.Attachment{attachment}}}), nil
}
