-- An offset too large for a heap, so a full sort, on a string and then numbers.
SELECT o_clerk, o_totalprice, o_orderkey, o_orderdate, o_comment
FROM orders
ORDER BY o_clerk, o_totalprice DESC, o_orderkey
LIMIT 20 OFFSET 1000000;
