-- The length in characters of long strings that are not ASCII.
SELECT site_id, avg(length(title)) AS mean_length, count(*) AS n
FROM hits
WHERE title <> ''
GROUP BY site_id
HAVING count(*) > 1000
ORDER BY mean_length DESC, site_id
LIMIT 25;
