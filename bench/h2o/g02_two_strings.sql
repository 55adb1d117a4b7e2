-- A sum by ten thousand pairs of strings.
SELECT count(*) AS n, max(id1) AS max_id1, max(id2) AS max_id2, sum(total) AS sum_total,
    max(total) AS max_total
FROM (
    SELECT id1, id2, sum(v1) AS total FROM g1 GROUP BY id1, id2
) AS result;
