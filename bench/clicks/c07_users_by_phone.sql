-- A distinct count by an integer and a short string.
SELECT phone_vendor, phone_model, count(DISTINCT user_id) AS users
FROM hits
WHERE phone_model <> ''
GROUP BY phone_vendor, phone_model
ORDER BY users DESC, phone_vendor, phone_model
LIMIT 10;
