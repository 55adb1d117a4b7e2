package server

import (
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

var typeCalls = map[string]handler{"type": handle(parseType)}

func parseType(_ *call, args struct{ Text string }) (any, error) {
	t, err := sql.ParseType(args.Text)
	return wire.Schema{{Type: t}}, err
}
