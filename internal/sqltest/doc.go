// Package sqltest tests the whole engine through SQL, against DuckDB. It has only tests: a corpus of text
// files, TPC-H, and random queries over random tables, each under every setting that must not change an answer,
// and a few queries over large data. After each query no memory, spill file or goroutine may be left.
//
// # The corpus
//
// A file in testdata/corpus is a series of cases, each a command, its input, "----" and what is expected. It
// starts with the tables of testdata/tables.sql, which DuckDB writes as Parquet files of several row groups.
//
//	exec        Runs statements that give no rows.
//	let name=x  Gives $x a value for each line. A later query that mentions $x runs once for each value, or
//	            combination of values, and each run is one line of the result.
//	query       Prints rows, sorted, with floats rounded to 12 digits. Its arguments:
//	              ordered   keeps the order of the rows
//	              names     starts with the columns' names
//	              may-fail  prints "error" for a query that fails
//	              spec      marks an answer written from the specification, where DuckDB differs
//	error       Expects a failure whose message holds each expected line.
//
// To add a case, leave its answer empty and run
//
//	go test ./internal/sqltest -run Corpus -rewrite
//
// which takes every answer from DuckDB, never from this engine, and leaves spec and error cases alone.
package sqltest
