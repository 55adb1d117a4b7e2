-- One site's pages, where statistics rule out most of the file.
SELECT title, count(*) AS n
FROM hits
WHERE site_id = 3 AND event_date BETWEEN DATE '2024-07-02' AND DATE '2024-07-30'
    AND is_refresh = 0 AND title <> ''
GROUP BY title
ORDER BY n DESC, title
LIMIT 10;
