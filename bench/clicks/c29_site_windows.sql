-- One site's window sizes, with an IN list and an offset.
SELECT window_width, window_height, count(*) AS n
FROM hits
WHERE site_id = 3 AND traffic_source IN (-1, 6) AND is_download = 0
GROUP BY window_width, window_height
ORDER BY n DESC, window_width, window_height
LIMIT 10 OFFSET 100;
