-- Three means by a hundred integers.
SELECT count(*) AS n, max(id4) AS max_id4, sum(mean1) AS sum_mean1, max(mean1) AS max_mean1,
    sum(mean2) AS sum_mean2, max(mean2) AS max_mean2, sum(mean3) AS sum_mean3,
    max(mean3) AS max_mean3
FROM (
    SELECT id4, avg(v1) AS mean1, avg(v2) AS mean2, avg(v3) AS mean3 FROM g1 GROUP BY id4
) AS result;
