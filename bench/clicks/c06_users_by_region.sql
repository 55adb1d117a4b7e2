-- A distinct count beside plain aggregates, in groups of very different sizes.
SELECT region_id, count(*) AS n, sum(ad_engine_id) AS ads, avg(screen_width) AS width,
    count(DISTINCT user_id) AS users
FROM hits
GROUP BY region_id
ORDER BY n DESC, region_id
LIMIT 10;
