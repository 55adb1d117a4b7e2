-- A median and a standard deviation by ten thousand pairs of integers.
SELECT count(*) AS n, max(id4) AS max_id4, max(id5) AS max_id5, sum(middle) AS sum_middle,
    max(middle) AS max_middle, sum(spread) AS sum_spread, max(spread) AS max_spread
FROM (
    SELECT id4, id5, median(v3) AS middle, stddev(v3) AS spread FROM g1 GROUP BY id4, id5
) AS result;
