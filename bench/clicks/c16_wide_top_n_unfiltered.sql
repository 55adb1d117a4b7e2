-- Every column of the first few rows of the whole table.
SELECT *
FROM hits
ORDER BY response_ms DESC, hit_id
LIMIT 10;
