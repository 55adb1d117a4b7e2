-- A large build side with duplicate keys, and a condition beside the equality.
SELECT a.l_shipmode AS first_mode, b.l_shipmode AS second_mode, count(*) AS pairs
FROM lineitem AS a
JOIN lineitem AS b ON a.l_orderkey = b.l_orderkey
WHERE a.l_linenumber < b.l_linenumber
GROUP BY a.l_shipmode, b.l_shipmode
ORDER BY first_mode, second_mode;
