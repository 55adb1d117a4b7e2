-- A sum and a mean by a hundred thousand strings.
SELECT count(*) AS n, max(id3) AS max_id3, sum(total) AS sum_total, max(total) AS max_total,
    sum(mean) AS sum_mean, max(mean) AS max_mean
FROM (
    SELECT id3, sum(v1) AS total, avg(v3) AS mean FROM g1 GROUP BY id3
) AS result;
