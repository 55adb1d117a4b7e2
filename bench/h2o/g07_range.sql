-- A maximum less a minimum by a hundred thousand strings.
SELECT count(*) AS n, max(id3) AS max_id3, sum(gap) AS sum_gap, max(gap) AS max_gap
FROM (
    SELECT id3, max(v1) - min(v2) AS gap FROM g1 GROUP BY id3
) AS result;
