-- DuckDB runs this, and writes each table as a Parquet file of several row groups.

-- Two sides of a join: keys that repeat, keys on one side only, and NULLs.
CREATE TABLE l (id INTEGER, k INTEGER, v INTEGER);
INSERT INTO l VALUES (1, 1, 10), (2, 2, 20), (3, 2, NULL), (4, NULL, 40), (5, 5, 5);
CREATE TABLE r (id INTEGER, k BIGINT, v INTEGER);
INSERT INTO r VALUES (6, 2, 20), (7, 2, 30), (8, NULL, 10), (9, 3, NULL), (10, 1, 5);
CREATE TABLE nothing (id INTEGER, k INTEGER, v INTEGER);

CREATE TABLE staff (id INTEGER, Name VARCHAR, team VARCHAR, pay DECIMAL(8, 2), hired DATE, boss INTEGER);
INSERT INTO staff VALUES
    (1, 'Ada', 'core', 9000.50, '2015-03-31', NULL),
    (2, 'Bo', 'core', 7000.00, '2018-01-31', 1),
    (3, 'Cyrus', 'core', 7000.00, '2020-02-29', 1),
    (4, 'Dörte', 'sales and marketing', 6500.25, '2016-12-31', 1),
    (5, 'Eli', 'sales and marketing', NULL, '2021-07-01', 4),
    (6, 'Fen', NULL, 3000.00, NULL, 4),
    (7, 'Gus', 'support', 4200.75, '2020-02-29', 2),
    (8, 'Hana', NULL, 3100.10, '2023-10-15', 7);

-- More rows than a batch, with keys of few, many and all different values.
CREATE TABLE many AS
SELECT
    i::INTEGER AS id,
    CASE WHEN i % 11 > 0 THEN i % 7 END AS few,
    i * 7919 % 1009 AS spread,
    i * 2654435761 % 4294967296 * 1000003 AS sparse,
    CASE WHEN i % 13 > 0 THEN 'a label past twelve bytes ' || i % 300 END AS label,
    (i % 1000 * 0.25)::DECIMAL(12, 2) AS price,
    DATE '2020-01-01' + (i // 10)::INTEGER AS day
FROM range(5000) t(i);

-- A column of each type. Rows 1 and 4 are equal, rows 3 and 6 are NULL, and row 2 is lowest.
CREATE TABLE typed AS
SELECT
    id,
    [true, false, true][n] AS bool,
    [1, -128, 127][n]::TINYINT AS i8,
    [1, -32768, 32767][n]::SMALLINT AS i16,
    [1, -2147483648, 2147483647][n]::INTEGER AS i32,
    [1, -9223372036854775808, 9223372036854775807][n]::BIGINT AS i64,
    [1, 0, 255][n]::UTINYINT AS u8,
    [1, 0, 65535][n]::USMALLINT AS u16,
    [1, 0, 4294967295][n]::UINTEGER AS u32,
    [1, 0, 18446744073709551615][n]::UBIGINT AS u64,
    ['1.5', '-inf', 'nan'][n]::FLOAT AS f32,
    ['0.1', '-1e308', 'nan'][n]::DOUBLE AS f64,
    ['0.5', '-99.9', '99.9'][n]::DECIMAL(3, 1) AS d3,
    ['1', '-99999999999999.9999', '12.5'][n]::DECIMAL(18, 4) AS d18,
    ['-1', '-9999999999999999999999999999.9999999999', '1844674407.3709551616'][n]::DECIMAL(38, 10) AS d38,
    ['past twelve bytes', '', 'past twelve bytes, ü'][n] AS text,
    ['\x00', '', '\xFF and twelve more'][n]::BLOB AS blob,
    ['1970-01-01', '0001-01-01', '9999-12-31'][n]::DATE AS date,
    ['12:00:00.5', '00:00:00', '23:59:59.999999'][n]::TIME AS time,
    ['2024-02-29 01:02:03', '1969-12-31 23:59:59.999999', '9999-12-31 00:00:00'][n]::TIMESTAMP AS ts,
    ['2024-02-29 01:02:03.004', '1900-01-01', '2200-01-01'][n]::TIMESTAMP_MS AS ts_ms,
    ['2024-02-29 01:02:03.000000001', '1900-01-01', '2024-02-29 01:02:03.000000002'][n]::TIMESTAMP_NS AS ts_ns,
    ['2024-01-01 00:00:00+00', '2024-01-01 01:00:00+05', '2024-01-01 00:00:00-05'][n]::TIMESTAMPTZ AS tz,
    ['40 days', '1 month 1 second', '1 year'][n]::INTERVAL AS span,
    [[1, 2], [], [1, NULL]][n] AS list,
    [[['a'], []], [[]], [['past twelve bytes', NULL], NULL]][n] AS lists,
    [{a: 1, b: 'past twelve bytes'}, {a: 0, b: NULL}, {a: NULL, b: NULL}][n] AS struct,
    [[{a: [1]}], [{a: []}], [{a: NULL}, NULL]][n] AS structs,
    [MAP {'a': 1, 'b': NULL}, MAP {}, MAP {'z': 3}][n] AS map
FROM (VALUES (1, 1), (2, 2), (3, NULL), (4, 1), (5, 3), (6, NULL)) t(id, n);
