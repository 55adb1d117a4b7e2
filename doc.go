// Package tailrace queries tables in files and in memory, with SQL or with DataFrames, in pure Go.
//
//	df := tailrace.ReadParquet("data/").Filter(tailrace.Col("age").Ge(18)).Select("id", "name")
//	for user, err := range tailrace.Rows[User](ctx, df) { ... }
//
// A [DataFrame] is an immutable plan. Building one reads nothing and returns no errors: any mistake surfaces
// when the plan runs, through [Rows], [Collect], [DataFrame.Batches] or [DataFrame.Count]. Results stream, and
// leaving a loop early or cancelling its context stops the query and frees what it held. Nothing needs to be
// closed or released.
//
// A [Session] sets the threads and the memory limit, and holds the names that SQL can use. [NewFunc] and
// [NewBatchFunc] let queries call Go functions.
//
// # Go values
//
// One mapping serves [Lit], [FromSlice], [Rows] and [NewFunc]:
//
//	Go                      becomes               and is also read from
//	bool                    BOOLEAN
//	int8 ... int64, int     TINYINT ... BIGINT    any integer, or decimal of scale 0
//	uint8 ... uint64, uint  UTINYINT ... UBIGINT  any integer, or decimal of scale 0
//	float32, float64        FLOAT, DOUBLE         any number
//	Decimal                 DECIMAL(38,9)         any decimal or integer
//	string                  VARCHAR
//	[]byte, [N]byte         BLOB                  VARCHAR
//	time.Time               TIMESTAMPTZ           DATE and TIMESTAMP, as UTC
//	Interval                INTERVAL
//	time.Duration           INTERVAL              TIME, as the time since midnight
//	[]T, [N]T               T[], T[N]             either kind of list, or a map's entries
//	map[K]V                 MAP(K, V)             STRUCT, if K is string
//	struct                  STRUCT
//	*T                      T, or NULL if nil
//	any                     (it is only read)     everything
//
// Only a pointer or an any can hold NULL, so a nil slice or map is an empty one. Reading NULL into anything
// else is an error, as is a value that does not fit. A time.Time goes in rounded down to the microsecond.
//
// An any is given the first Go type above that matches: int32 for INTEGER, []any for a list, map[any]any for
// a map (or its entries, if Go cannot hash its keys), and map[string]any for a struct.
//
// A struct's exported fields are its columns, with those of embedded structs among them. A field is read from
// the column of its name or, failing that, from the one that differs only in case and underscores, so UserID
// finds user_id. Other columns are ignored. A tag changes the name, leaves a field out, or gives the scale of
// the decimals in it:
//
//	Name  string  `tailrace:"full_name"`
//	Cache []byte  `tailrace:"-"`
//	Price Decimal `tailrace:"price,scale=2"`
package tailrace
