-- A squared correlation by ten thousand pairs of a string and an integer.
SELECT count(*) AS n, max(id2) AS max_id2, max(id4) AS max_id4, sum(r2) AS sum_r2,
    max(r2) AS max_r2
FROM (
    SELECT id2, id4, power(corr(v1, v2), 2) AS r2 FROM g1 GROUP BY id2, id4
) AS result;
