-- As many groups as rows.
SELECT hit_id, client_ip, count(*) AS n, sum(is_refresh) AS refreshes, avg(screen_width) AS width
FROM hits
GROUP BY hit_id, client_ip
ORDER BY n DESC, hit_id
LIMIT 10;
