-- One site's traffic by two long strings, a hundred pages into the list.
SELECT traffic_source, CASE WHEN search_engine_id = 0 THEN referer ELSE '' END AS origin, url,
    count(*) AS n
FROM hits
WHERE site_id = 3 AND is_refresh = 0
GROUP BY traffic_source, origin, url
ORDER BY n DESC, traffic_source, origin, url
LIMIT 10 OFFSET 1000;
