-- A join on long strings that seldom match.
SELECT o_orderstatus, l_returnflag, count(*) AS matches, sum(l_quantity) AS quantity
FROM lineitem
JOIN orders ON l_comment = o_comment
GROUP BY o_orderstatus, l_returnflag
ORDER BY o_orderstatus, l_returnflag;
