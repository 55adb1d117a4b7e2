-- A narrow TopN by a timestamp.
SELECT event_time, search_phrase
FROM hits
WHERE search_phrase <> ''
ORDER BY event_time, search_phrase
LIMIT 10;
