-- Duplicates removed across two tables.
SELECT count(*) AS pairs, min(day) AS first_day, max(id) AS largest_id
FROM (
    SELECT o_custkey AS id, o_orderdate AS day FROM orders
    UNION
    SELECT l_suppkey AS id, l_commitdate AS day FROM lineitem WHERE l_linenumber = 1
) AS events;
