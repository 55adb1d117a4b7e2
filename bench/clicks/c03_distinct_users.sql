-- A distinct count of random integers.
SELECT count(DISTINCT user_id) AS users FROM hits;
