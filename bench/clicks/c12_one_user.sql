-- A search for one value, which statistics cannot narrow.
SELECT hit_id, site_id, event_time
FROM hits
WHERE user_id = 5696632141057633499
ORDER BY hit_id;
