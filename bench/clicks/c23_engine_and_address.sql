-- Groups by two integers, filtered by a string that is not returned.
SELECT search_engine_id, client_ip, count(*) AS n, sum(is_refresh) AS refreshes,
    avg(screen_width) AS width
FROM hits
WHERE search_phrase <> ''
GROUP BY search_engine_id, client_ip
ORDER BY n DESC, search_engine_id, client_ip
LIMIT 10;
