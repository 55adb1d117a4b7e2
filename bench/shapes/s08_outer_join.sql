-- An outer join on two keys, where some rows find no match.
SELECT l_linestatus, count(*) AS items, count(ps_availqty) AS scarce, min(ps_supplycost) AS cheapest
FROM lineitem
LEFT JOIN (SELECT * FROM partsupp WHERE ps_availqty < 5000) AS stock
    ON l_partkey = ps_partkey AND l_suppkey = ps_suppkey
GROUP BY l_linestatus
ORDER BY l_linestatus;
