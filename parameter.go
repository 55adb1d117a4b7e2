package tailrace

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/sql"
)

// NamedArg is the value of the SQL parameter $Name.
type NamedArg struct {
	Name  string
	Value any
}

func parse(text string, args []any) ([]sql.Statement, error) {
	arguments := make([]sql.Argument, len(args))
	for i, arg := range args {
		if named, ok := arg.(NamedArg); ok {
			arguments[i].Name, arg = named.Name, named.Value
		}
		var err error
		if arguments[i].Value, err = valueOf(arg); err != nil {
			return nil, fmt.Errorf("argument %d, of type %T: %w", i+1, arg, err)
		}
	}
	return sql.Parse(text, arguments...)
}
