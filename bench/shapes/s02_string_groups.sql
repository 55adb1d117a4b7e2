-- Long string keys, nearly all distinct.
SELECT o_comment, count(*) AS uses, sum(o_totalprice) AS total
FROM orders
GROUP BY o_comment
ORDER BY uses DESC, o_comment
LIMIT 20;
