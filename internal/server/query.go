package server

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/daft"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/profile"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

var queryCalls = map[string]handler{
	"schema": handle(schemaOf), "run": handle(run), "collect": handle(collect), "texts": handle(texts), "upload": upload,
	"analyze": handle(analyze), "profile": handle(profileOf),
}

// planned is the arguments of a call on a plan.
type planned struct{ Plan daft.Plan }

func (c *call) build(plan daft.Plan) (unbound.Relation, []*engine.Attachment, error) {
	return plan.Build(c.planning())
}

func (c *call) planning() daft.Env {
	return daft.Env{Context: c.ctx, Session: c.session, Held: func(id int64) (daft.Held, error) {
		thing, err := c.find(id)
		return thing.Held, err
	}}
}

func (c *call) query(plan daft.Plan) (*engine.Result, error) {
	relation, attachments, err := c.build(plan)
	if err != nil {
		return nil, err
	}
	return c.session.Query(listing(withProgress(c.ctx), plan), relation, attachments...)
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
	result, err := c.query(args.Plan)
	if err != nil {
		return nil, err
	}
	return nil, c.sendRows(result.Schema, result.Batches)
}

// collect holds a plan's rows, and may send them as well.
func collect(c *call, args struct {
	planned
	Send bool
},
) (any, error) {
	var thing held
	c.ctx = engine.Watch(c.ctx, engine.Watcher{Ended: func(p *profile.Profile) { thing.profile = p }})
	result, err := c.query(args.Plan)
	if err != nil {
		return nil, err
	}
	if args.Send {
		return c.holdRows(&thing, result.Schema, c.sending(result.Schema, result.Batches))
	}
	return c.holdRows(&thing, result.Schema, result.Batches)
}

// texts returns the columns of a few rows of plain types, or nil if they need Arrow.
func texts(c *call, args planned) (any, error) {
	result, err := c.query(args.Plan)
	if err != nil {
		return nil, err
	}
	columns, size := slices.Repeat([][]any{{}}, len(result.Schema)), 0
	for batch, err := range result.Batches {
		if err != nil {
			return nil, err
		}
		for i, column := range batch.Columns {
			for row := range batch.Len {
				value := column.Value(row)
				text, ok := wire.PlainText(value)
				if size += len(value.Bytes); !ok || size > messageBytes {
					return nil, nil
				}
				columns[i] = append(columns[i], text)
			}
		}
	}
	return columns, nil
}

// upload holds rows. The call's body has their schema, and they follow in messages up to one that is empty.
func upload(c *call) (any, error) {
	schema, _, err := wire.Decode(c.Body)
	if err != nil {
		return nil, err
	}
	return c.holdRows(new(held), schema, func(yield func(*vector.Batch, error) bool) {
		decoder, wanted := wire.NewDecoder(schema), true
		for message := range c.incoming {
			if len(message.Body) == 0 {
				return
			}
			err = decoder.Each(message.Body, func(batch *vector.Batch) error {
				wanted = wanted && yield(batch, nil)
				return nil
			})
			if c.conn.Recycle(message.Body); err != nil || !wanted {
				break
			}
		}
		if wanted {
			yield(nil, cmp.Or(err, c.ctx.Err()))
		}
	})
}

// holdRows stores batches in thing, and returns the result from which Python makes a Rows.
func (c *call) holdRows(thing *held, schema types.Schema, batches iter.Seq2[*vector.Batch, error]) (any, error) {
	table, err := c.session.Store(schema, batches)
	if err != nil {
		return nil, err
	}
	var rows int64
	for split := range table.Splits() {
		rows += table.Rows(split)
	}
	relation, attachment := engine.AttachTable("rows", table)
	thing.Held, thing.value, thing.free = daft.Held{Table: relation, Attachments: []*engine.Attachment{attachment}}, table, table.Release
	id := c.hold(*thing)
	return map[string]any{"id": id, "rows": rows, "schema": wire.Schema(schema)}, nil
}
