-- Many groups of random integers.
SELECT user_id, count(*) AS n
FROM hits
GROUP BY user_id
ORDER BY n DESC, user_id
LIMIT 10;
