-- A count of the few rows that pass a filter on a small integer.
SELECT count(*) AS n FROM hits WHERE ad_engine_id <> 0;
