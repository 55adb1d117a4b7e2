-- Millions of groups on keys of mixed types, then grouped again.
SELECT items, count(*) AS group_count, sum(revenue) AS total
FROM (
    SELECT l_suppkey, l_shipmode, l_shipdate, count(*) AS items, sum(l_extendedprice) AS revenue
    FROM lineitem
    GROUP BY l_suppkey, l_shipmode, l_shipdate
) AS shipments
GROUP BY items
ORDER BY items;
