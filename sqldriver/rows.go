package sqldriver

import (
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"math"
	"reflect"
	"time"

	"github.com/google/uuid"

	"github.com/tailrace-engine/tailrace"
	"github.com/tailrace-engine/tailrace/internal/sql"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// rowsAhead is how many rows wait for the reader.
const rowsAhead = 64

// rows runs a query on a goroutine of its own. An iter.Pull would crash when database/sql closes it from another
// goroutine than one that is locked to its thread.
type rows struct {
	schema tailrace.Schema
	types  []types.Type
	cancel context.CancelFunc
	first  []any
	ready  chan []any
	err    error // set before ready is closed
}

// start waits for the first row, so that a statement has its effect, or its error, even if no row is read.
func start(ctx context.Context, session *tailrace.Session, query string, args []any) (driver.Rows, error) {
	ctx, cancel := context.WithCancel(ctx)
	schema, all, err := session.Query(ctx, query, args...)
	if err != nil {
		cancel()
		return nil, err
	}
	r := &rows{schema: schema, cancel: cancel, ready: make(chan []any, rowsAhead)}
	for _, column := range schema {
		t, _ := sql.ParseType(column.Type.String()) // an extension has no name in SQL, and is scanned as it comes
		r.types = append(r.types, t)
	}
	go func() {
		defer close(r.ready)
		for row, err := range all {
			if r.err = err; err != nil {
				return
			}
			select {
			case r.ready <- row:
			case <-ctx.Done():
				r.err = ctx.Err()
				return
			}
		}
	}()
	if r.first = <-r.ready; r.first == nil && r.err != nil {
		cancel()
		return nil, r.err
	}
	return r, nil
}

func (r *rows) Next(values []driver.Value) error {
	row := r.first
	if r.first = nil; row == nil {
		row = <-r.ready
	}
	if row == nil {
		if r.err != nil {
			return r.err
		}
		return io.EOF
	}
	for i, value := range row {
		values[i] = standard(value, r.types[i])
	}
	return nil
}

// standard returns a value as one of the few types that every [database/sql.Scanner] expects, if any can hold it.
func standard(value any, t types.Type) driver.Value {
	switch v := value.(type) {
	case int8, int16, int32:
		return reflect.ValueOf(v).Int()
	case uint8, uint16, uint32:
		return int64(reflect.ValueOf(v).Uint())
	case float32:
		return float64(v)
	case tailrace.Decimal, tailrace.Interval:
		return v.(fmt.Stringer).String()
	case []byte:
		if t.IsUUID() {
			return uuid.UUID(v).String()
		}
	}
	return value
}

func (r *rows) Close() error {
	r.cancel()
	for range r.ready { // until the query has freed what it holds
	}
	return nil
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.schema))
	for i, column := range r.schema {
		names[i] = column.Name
	}
	return names
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	if r.types[i].Kind == types.KindDecimal {
		return "DECIMAL" // database/sql wants the name without its sizes
	}
	return r.schema[i].Type.String()
}

func (r *rows) ColumnTypeNullable(int) (nullable, ok bool) { return true, true }

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.types[i]
	return int64(t.Precision), int64(t.Scale), t.Kind == types.KindDecimal
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	if t := r.types[i]; t.Layout() == types.LayoutView && !t.IsUUID() {
		return math.MaxInt64, true
	}
	return 0, false
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	switch t := r.types[i]; t.Kind {
	case types.KindBool:
		return reflect.TypeFor[bool]()
	case types.KindInt8, types.KindInt16, types.KindInt32, types.KindInt64, types.KindUint8, types.KindUint16, types.KindUint32:
		return reflect.TypeFor[int64]()
	case types.KindUint64:
		return reflect.TypeFor[uint64]()
	case types.KindFloat32, types.KindFloat64:
		return reflect.TypeFor[float64]()
	case types.KindString, types.KindDecimal, types.KindInterval:
		return reflect.TypeFor[string]()
	case types.KindBinary:
		if t.IsUUID() {
			return reflect.TypeFor[string]()
		}
		return reflect.TypeFor[[]byte]()
	case types.KindDate, types.KindTimestamp:
		return reflect.TypeFor[time.Time]()
	case types.KindTime:
		return reflect.TypeFor[time.Duration]()
	case types.KindList, types.KindFixedList:
		return reflect.TypeFor[[]any]()
	case types.KindStruct:
		return reflect.TypeFor[map[string]any]()
	}
	return reflect.TypeFor[any]()
}
