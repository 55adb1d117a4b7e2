// Package sqldriver is Tailrace's driver for [database/sql], under the name "tailrace".
//
// A [sql.DB] is one session, so all its connections see the same tables and share one memory limit. The data source
// name is empty, or has settings as a URL's query has them: "threads=4&memory_limit=2GiB". They are those of SET.
//
// Parameters are ?, $1 or $name, the last given by [sql.Named]. An argument is a [driver.Valuer] or any value that
// [tailrace.Lit] takes, such as a slice. Results stream, and closing them or cancelling their context stops the
// query. There are no transactions.
//
//	Column                     is scanned from
//	BOOLEAN                    bool
//	integers                   int64, or uint64 for UBIGINT
//	FLOAT, DOUBLE              float64
//	DECIMAL, INTERVAL, UUID    string, with every digit
//	VARCHAR, BLOB              string, []byte
//	DATE, TIMESTAMP[TZ]        time.Time
//	TIME                       time.Duration
//	lists, structs, maps       []any, map[string]any, map[any]any
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strings"

	"github.com/tailrace-engine/tailrace"
)

func init() { sql.Register("tailrace", sqlDriver{}) }

// Open returns a database over a session of the caller's, whose views and functions it sees. Closing the database
// leaves the session open.
func Open(session *tailrace.Session) *sql.DB { return sql.OpenDB(connector{session: session}) }

type sqlDriver struct{}

func (sqlDriver) OpenConnector(name string) (driver.Connector, error) {
	session, err := newSession(name)
	return connector{session, true}, err
}

func (sqlDriver) Open(name string) (driver.Conn, error) {
	session, err := newSession(name)
	return conn{connector{session, true}}, err
}

func newSession(name string) (*tailrace.Session, error) {
	settings, err := url.ParseQuery(strings.TrimPrefix(name, "?"))
	if err != nil {
		return nil, fmt.Errorf("the data source name: %w", err)
	}
	session, err := tailrace.NewSession(tailrace.Options{})
	if err != nil {
		return nil, err
	}
	for setting, values := range settings {
		statement := `SET "` + strings.ReplaceAll(setting, `"`, `""`) + `" = ?`
		if err := session.Exec(context.Background(), statement, values[len(values)-1]); err != nil {
			session.Close()
			return nil, fmt.Errorf(`the data source name must be empty or like "threads=4&memory_limit=2GiB": %w`, err)
		}
	}
	return session, nil
}

type connector struct {
	session *tailrace.Session
	owned   bool
}

func (c connector) Connect(context.Context) (driver.Conn, error) {
	return conn{connector{session: c.session}}, nil
}

func (connector) Driver() driver.Driver { return sqlDriver{} }

func (c connector) Close() error {
	if c.owned {
		c.session.Close()
	}
	return nil
}

type conn struct{ connector }

func (conn) Begin() (driver.Tx, error) {
	return nil, errors.New("tailrace has no transactions: run each statement on the database itself")
}

func (c conn) Prepare(query string) (driver.Stmt, error) { return statement{c, query}, nil }

// CheckNamedValue lets through what the default conversion would refuse, such as slices and decimals.
func (conn) CheckNamedValue(arg *driver.NamedValue) error {
	if _, ok := arg.Value.(driver.Valuer); ok {
		return driver.ErrSkip
	}
	if value := reflect.ValueOf(arg.Value); value.Kind() == reflect.Slice && value.IsNil() {
		arg.Value = nil // as other drivers have it
	}
	return nil
}

func (c conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return driver.ResultNoRows, c.session.Exec(ctx, query, arguments(args)...)
}

func (c conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return start(ctx, c.session, query, arguments(args))
}

func arguments(args []driver.NamedValue) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		if values[i] = arg.Value; arg.Name != "" {
			values[i] = tailrace.NamedArg{Name: arg.Name, Value: arg.Value}
		}
	}
	return values
}

// statement is planned for each run, since its arguments' types and the files that it reads may change.
type statement struct {
	conn conn
	text string
}

var errNoContext = errors.New("use the method that takes a context")

func (statement) Close() error                               { return nil }
func (statement) NumInput() int                              { return -1 }
func (statement) Exec([]driver.Value) (driver.Result, error) { return nil, errNoContext }
func (statement) Query([]driver.Value) (driver.Rows, error)  { return nil, errNoContext }

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.text, args)
}

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.text, args)
}
