-- Each row meets about fifteen others, scattered over the table.
SELECT a.o_orderpriority AS priority, count(*) AS pairs, max(b.o_totalprice) AS largest
FROM orders AS a
JOIN orders AS b ON a.o_custkey = b.o_custkey
WHERE b.o_orderdate > a.o_orderdate AND b.o_totalprice > a.o_totalprice
GROUP BY a.o_orderpriority
ORDER BY priority;
