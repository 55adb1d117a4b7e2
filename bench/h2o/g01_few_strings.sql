-- A sum by a hundred strings.
SELECT count(*) AS n, max(id1) AS max_id1, sum(total) AS sum_total, max(total) AS max_total
FROM (
    SELECT id1, sum(v1) AS total FROM g1 GROUP BY id1
) AS result;
