package write_test

import (
	"fmt"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/oracle"
)

// everyType defines want, which has each type bare, in a list, in a struct and in a map, with NULLs at each level.
const everyType = `
import datetime as dt, pyarrow as pa
from decimal import Decimal as D
leaves = [(pa.null(), None, None), (pa.bool_(), True, False),
    *((getattr(pa, f"int{n}")(), -2**(n - 1), 2**(n - 1) - 1) for n in (8, 16, 32, 64)),
    *((getattr(pa, f"uint{n}")(), 0, 2**n - 1) for n in (8, 16, 32, 64)),
    (pa.float32(), 1.5, float("inf")), (pa.float64(), 0.1, 5e-324),
    (pa.decimal128(9, 2), D("-1.50"), D("9999999.99")), (pa.decimal128(18, 0), -10**17, 1), (pa.decimal128(38, 1), D("-1e36"), D("0.1")),
    (pa.string(), "", "é, and longer than twelve bytes"), (pa.binary(), b"", b"\xff\0"), (pa.date32(), dt.date.min, dt.date.max),
    *((t, 0, 86399) for t in (pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns"))),
    *((pa.timestamp(unit, zone), -1000, 1761439500000 // (1000 if unit == "s" else 1))
      for unit in ("s", "ms", "us", "ns") for zone in (None, "UTC", "Europe/Paris", "+05:30")),
    (pa.month_day_nano_interval(), (14, 3, 1500000000), (0, 0, 0)), (pa.list_(pa.float32(), 2), [1, None], [3, 4]),
    (pa.uuid(), b"0123456789abcdef", b"\xff" * 16), (pa.json_(), '{"a": [1]}', "null"),
    (pa.fixed_shape_tensor(pa.int8(), [1, 2]), [1, 2], [3, 4])]
columns, offsets, null = {}, pa.array([0, 2, None, 2, 2, 3], pa.int32()), pa.array([False, False, True, False, False])
for i, (kind, a, b) in enumerate(leaves):
    values = pa.array([a, None, b, b, a], kind)
    columns |= {f"bare{i}": values, f"list{i}": pa.ListArray.from_arrays(offsets, values),
        f"struct{i}": pa.StructArray.from_arrays([values], ["a b"], mask=null),
        f"map{i}": pa.MapArray.from_arrays(offsets, pa.array(list("abcde")), values)}
want = pa.table(columns)
`

func TestEveryTypeSurvivesCopy(t *testing.T) {
	s := newSession(t, engine.Settings{Threads: 2})
	oracle.Run(t, everyType+`
with pa.ipc.new_file("in.arrow", want.schema) as writer:
    writer.write_table(want)
`)
	from, schema, rows := "in.arrow", s.do(`DESCRIBE FROM 'in.arrow'`), s.do(`FROM 'in.arrow'`)
	for _, to := range []string{"out.parquet", "out.arrows", "out.arrow"} {
		s.expect(fmt.Sprintf(`COPY (FROM '%s') TO '%s'; DESCRIBE FROM '%[2]s'`, from, to), schema)
		s.expect(`FROM '`+to+`'`, rows)
		from = to
	}
	oracle.Run(t, everyType+`
import duckdb, pyarrow.parquet as pq
assert pa.ipc.open_stream("out.arrows").read_all().equals(want) and pa.ipc.open_file("out.arrow").read_all().equals(want)
duckdb.sql("SET TimeZone = 'UTC'")
parquet, wrong = pq.read_table("out.parquet"), []
for name in want.column_names:
    got, one = parquet[name], want.select([name])
    # PyArrow reads Parquet's intervals as bytes, and has to be given the types that Parquet lacks.
    if "interval" not in str(one[0].type) and not (got.equals(one[0]) or got.cast(one[0].type).equals(one[0])):
        wrong.append(("PyArrow", one[0].type, got))
    got, expected = (duckdb.sql(f"SELECT {name}::VARCHAR FROM {source}").fetchall() for source in ("'out.parquet'", "one"))
    if got != expected:
        wrong.append(("DuckDB", one[0].type, got, expected))
assert not wrong, wrong
`)
}
