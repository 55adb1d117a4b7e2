-- Groups by what a regular expression captures.
SELECT regexp_replace(referer, '^https?://(?:www\.)?([^/]+)/.*$', '\1') AS host,
    avg(length(referer)) AS mean_length, count(*) AS n, min(referer) AS first_referer
FROM hits
WHERE referer <> ''
GROUP BY host
ORDER BY n DESC, host
LIMIT 25;
