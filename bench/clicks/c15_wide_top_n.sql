-- Every column of the first few rows that pass a LIKE.
SELECT *
FROM hits
WHERE url LIKE '%kayak%'
ORDER BY event_time, hit_id
LIMIT 10;
