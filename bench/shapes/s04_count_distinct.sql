-- Several distinct counts beside a plain aggregate.
SELECT l_shipmode,
    count(DISTINCT l_partkey) AS parts,
    count(DISTINCT l_orderkey) AS order_count,
    sum(l_quantity) AS quantity
FROM lineitem
GROUP BY l_shipmode
ORDER BY l_shipmode;
