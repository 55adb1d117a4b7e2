package sqldriver

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tailrace-engine/tailrace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *sql.DB {
	db, err := sql.Open("tailrace", "")
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func TestColumnTypesAndValues(t *testing.T) {
	db, id := open(t), "00112233-4455-6677-8899-aabbccddeeff"
	for _, c := range []struct {
		text, name string
		want       any
	}{
		{"true", "BOOLEAN", true},
		{"-1", "TINYINT", int64(-1)},
		{"4294967295", "UINTEGER", int64(math.MaxUint32)},
		{"18446744073709551615", "UBIGINT", uint64(math.MaxUint64)},
		{"1.5", "FLOAT", 1.5},
		{"12.5", "DECIMAL", "12.500"},
		{"é", "VARCHAR", "é"},
		{"ab", "BLOB", []byte("ab")},
		{id, "UUID", id},
		{"2024-02-29", "DATE", time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)},
		{"2024-02-29 01:00:00+01", "TIMESTAMPTZ", time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)},
		{"01:00:00", "TIME", time.Hour},
		{"2 days", "INTERVAL", "2 days"},
		{"[1, NULL]", "BIGINT[]", []any{int64(1), nil}},
	} {
		rows, err := db.QueryContext(t.Context(), "SELECT s::"+c.name+" AS v FROM (VALUES (?), (NULL)) t(s)", c.text)
		check(t, err)
		columns, err := rows.ColumnTypes()
		check(t, err)
		got := make([]any, 2)
		for i := 0; rows.Next(); i++ {
			check(t, rows.Scan(&got[i]))
		}
		check(t, errors.Join(rows.Err(), rows.Close()))
		column := columns[0]
		if !reflect.DeepEqual(got, []any{c.want, nil}) || column.Name() != "v" || column.DatabaseTypeName() != c.name || column.ScanType() != reflect.TypeOf(c.want) {
			t.Errorf("%s: got %#v, of %s and %s", c.name, got, column.DatabaseTypeName(), column.ScanType())
		}
		if precision, scale, ok := column.DecimalSize(); ok != (c.name == "DECIMAL") || ok && (precision != 18 || scale != 3) {
			t.Errorf("%s: got the size %d, %d, %t", c.name, precision, scale, ok)
		}
	}
}

func TestParametersStayValues(t *testing.T) {
	db, text := open(t), "'; DROP TABLE t; --"
	var got string
	var nulls, length int
	check(t, db.QueryRowContext(t.Context(), "SELECT $1, ($2 IS NULL)::INT + ($3 IS NULL)::INT + ($4 IS NULL)::INT, len($5)",
		text, nil, sql.NullInt64{}, []byte(nil), []int{1, 2}).Scan(&got, &nulls, &length))
	if got != text || nulls != 3 || length != 2 {
		t.Errorf("got %q, %d and %d", got, nulls, length)
	}
	if _, err := db.ExecContext(t.Context(), "SELECT ?, ?", 1); err == nil {
		t.Error("a parameter went without an argument")
	}
}

func TestStatementsShareOneSession(t *testing.T) {
	db, ctx := open(t), t.Context()
	db.SetMaxIdleConns(0)
	_, err := db.ExecContext(ctx, "CREATE TABLE t AS FROM range(?) r(n)", 5)
	check(t, err)
	below, err := db.PrepareContext(ctx, "SELECT count(*) FROM t WHERE n < $limit")
	check(t, err)
	for limit := range 3 {
		var count int
		if check(t, below.QueryRowContext(ctx, sql.Named("limit", limit)).Scan(&count)); count != limit {
			t.Errorf("got %d rows below %d", count, limit)
		}
	}
	check(t, below.Close())
	var name, plan string
	check(t, db.QueryRowContext(ctx, "CREATE VIEW a AS FROM t; SHOW TABLES").Scan(&name))
	if check(t, db.QueryRowContext(ctx, "EXPLAIN FROM a").Scan(&plan)); name != "a" || plan == "" {
		t.Errorf("got the table %q and the plan %q", name, plan)
	}
	if err := db.QueryRowContext(ctx, "DROP VIEW a").Scan(); !errors.Is(err, sql.ErrNoRows) {
		t.Errorf("got %v", err)
	}
	if _, err := db.BeginTx(ctx, nil); err == nil {
		t.Error("a transaction began")
	}
}

func TestErrorsAndCancellation(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	db := open(t)
	for query, want := range map[string]string{
		"FROM range(1000000000000000)":                       "context canceled",
		"SELECT 1 // (1000000 - n) FROM range(2000000) t(n)": "zero",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		rows, err := db.QueryContext(ctx, query)
		for err == nil && rows.Next() {
			if want != "zero" {
				cancel()
			}
		}
		if cancel(); err == nil {
			err = errors.Join(rows.Err(), rows.Close())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", query, err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := db.QueryRowContext(ctx, "SELECT sum(n % 7) FROM range(1000000000000000) t(n)").Err(); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestDataSourceNames(t *testing.T) {
	for name, want := range map[string]string{"thread=2": `did you mean "threads"`, "threads=0": "from 1 to", "a.db": "must be empty or like", `"=1`: "unknown setting"} {
		if _, err := sql.Open("tailrace", name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOpenSeesTheSessionAndLeavesItOpen(t *testing.T) {
	session, err := tailrace.NewSession(tailrace.Options{})
	check(t, err)
	defer session.Close()
	check(t, session.Exec(t.Context(), "CREATE TABLE t AS SELECT 7 AS n"))
	for range 2 {
		db, n := Open(session), 0
		if check(t, errors.Join(db.QueryRowContext(t.Context(), "FROM t").Scan(&n), db.Close())); n != 7 {
			t.Errorf("got %d", n)
		}
	}
}
