package server

import (
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/types"
)

var settingCalls = map[string]handler{"set": handle(set), "usage": usage, "dashboard": handle(startDashboard)}

// set is SQL's SET, or its RESET when there is no value.
func set(c *call, args struct {
	Name  string
	Value *string
},
) (any, error) {
	statement := &sql.Set{Name: args.Name}
	if args.Value != nil {
		statement.Value = &unbound.Literal{Value: types.StringValue(*args.Value)}
	}
	_, err := c.session.Execute(c.ctx, statement)
	return nil, err
}

// usage says what the session has now.
func usage(c *call) (any, error) {
	pool := c.session.Pool()
	return map[string]int64{"memory": pool.Used(), "limit": pool.Limit(), "disk": pool.DiskUsed(), "queries": c.heap.calls.Load() - 1}, nil
}
