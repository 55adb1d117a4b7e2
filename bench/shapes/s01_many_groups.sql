-- Hundreds of thousands of groups, met in no order.
SELECT l_partkey, sum(l_quantity) AS quantity, count(*) AS items, max(l_shipdate) AS last_shipped
FROM lineitem
GROUP BY l_partkey
ORDER BY quantity DESC, l_partkey
LIMIT 20;
