-- A handful of groups from a few rows.
SELECT ad_engine_id, count(*) AS n
FROM hits
WHERE ad_engine_id <> 0
GROUP BY ad_engine_id
ORDER BY n DESC, ad_engine_id;
