package server

import (
	"github.com/tailrace-engine/tailrace/internal/daft"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/pyworker"
)

var udfCalls = map[string]handler{
	"python_setting": handle(settlePython), "python_owner": handle(holdOwner), "python_function": handle(holdFunction),
	"attach_function": handle(attachFunction), "detach_function": handle(detachFunction),
}

func settlePython(c *call, setting pyworker.Setting) (any, error) {
	c.python.Settle(setting)
	return nil, nil
}

func holdOwner(c *call, owner pyworker.Owner) (any, error) {
	owner.Code = c.Body
	crew := c.python.Hire(owner)
	return c.hold(held{value: crew, free: crew.Drop}), nil
}

func holdFunction(c *call, args struct {
	Owner int64
	pyworker.Definition
},
) (any, error) {
	owner, err := c.find(args.Owner)
	if err != nil {
		return nil, err
	}
	args.Code = c.Body
	f := owner.value.(*pyworker.Crew).Define(args.Definition)
	name, attachment := engine.AttachFunction(f.Scalar())
	if f.Kind == pyworker.Aggregate {
		name, attachment = engine.AttachAggregate(f.Aggregate())
	}
	return c.hold(held{Held: daft.Held{Function: name, Attachments: []*engine.Attachment{attachment}}, value: f, free: f.Drop}), nil
}

// attachFunction lets SQL call a function by a name. Python holds the function until it is detached.
func attachFunction(c *call, args struct {
	Name     string
	Function int64
},
) (any, error) {
	thing, err := c.find(args.Function)
	if err != nil {
		return nil, err
	}
	named := *thing.value.(*pyworker.Function)
	if named.Name = args.Name; named.Kind == pyworker.Aggregate {
		return nil, c.session.RegisterAggregate(named.Aggregate())
	}
	return nil, c.session.RegisterFunction(named.Scalar())
}

func detachFunction(c *call, args struct{ Name string }) (any, error) {
	c.session.DropFunction(args.Name)
	return nil, nil
}
