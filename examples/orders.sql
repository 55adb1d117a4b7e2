-- Makes orders.parquet: 300 made-up orders. Run it with DuckDB, in this directory.
COPY (
    SELECT
        i AS id,
        DATE '2025-01-01' + (i * 6 // 5)::INTEGER AS day,
        ['Accra', 'Lima', 'Oslo', 'Pune', 'Kyoto'][1 + (i * i + i // 7) % 5] AS city,
        ['tea', 'coffee', 'cocoa'][1 + i * 7 // 3 % 3] AS product,
        (1 + i * 13 % 9)::INTEGER AS quantity,
        (2 + i * 37 % 800 / 100)::DECIMAL(6, 2) AS price
    FROM generate_series(1, 300) AS series(i)
) TO 'orders.parquet' (COMPRESSION zstd);
