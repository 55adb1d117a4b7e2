-- One site's views by the minute, over two days.
SELECT date_trunc('minute', event_time) AS minute_start, count(*) AS n
FROM hits
WHERE site_id = 3 AND event_date BETWEEN DATE '2024-07-14' AND DATE '2024-07-15'
GROUP BY minute_start
ORDER BY minute_start
LIMIT 10 OFFSET 20;
