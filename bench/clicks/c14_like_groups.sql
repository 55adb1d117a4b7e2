-- LIKE and NOT LIKE on two long strings, and their minimums by group.
SELECT search_phrase, min(url) AS first_url, min(title) AS first_title, count(*) AS n,
    count(DISTINCT user_id) AS users
FROM hits
WHERE title LIKE '%Kayak%' AND url NOT LIKE '%www.%session=%' AND search_phrase <> ''
GROUP BY search_phrase
ORDER BY n DESC, search_phrase
LIMIT 10;
