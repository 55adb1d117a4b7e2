-- Millions of groups by an integer, a part of a timestamp and a string.
SELECT user_id, extract(minute FROM event_time) AS minute_of_hour, search_phrase, count(*) AS n
FROM hits
GROUP BY user_id, minute_of_hour, search_phrase
ORDER BY n DESC, user_id, minute_of_hour, search_phrase
LIMIT 10;
