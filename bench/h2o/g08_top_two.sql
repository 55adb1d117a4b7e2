-- The two largest values in each of a hundred thousand groups.
SELECT count(*) AS n, max(id6) AS max_id6, sum(v3) AS sum_v3, max(v3) AS max_v3
FROM (
    SELECT id6, v3
    FROM (
        SELECT id6, v3, row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) AS place
        FROM g1 WHERE v3 IS NOT NULL
    ) AS ranked
    WHERE place <= 2
) AS result;
