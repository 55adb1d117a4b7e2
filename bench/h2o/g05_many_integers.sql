-- Three sums by a hundred thousand integers.
SELECT count(*) AS n, max(id6) AS max_id6, sum(total1) AS sum_total1, max(total1) AS max_total1,
    sum(total2) AS sum_total2, max(total2) AS max_total2, sum(total3) AS sum_total3,
    max(total3) AS max_total3
FROM (
    SELECT id6, sum(v1) AS total1, sum(v2) AS total2, sum(v3) AS total3 FROM g1 GROUP BY id6
) AS result;
