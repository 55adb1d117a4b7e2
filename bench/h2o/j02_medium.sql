-- An inner join to ten thousand rows, on an integer.
SELECT count(*) AS n, max(id1) AS max_id1, max(id2) AS max_id2, max(id3) AS max_id3,
    max(id4) AS max_id4, max(id5) AS max_id5, max(id6) AS max_id6, max(r_id1) AS max_r_id1,
    max(r_id4) AS max_r_id4, max(r_id5) AS max_r_id5, sum(v1) AS sum_v1, sum(v1 * v2) AS paired
FROM (
    SELECT l.id1, l.id2, l.id3, l.id4, l.id5, l.id6, l.v1,
        r.id1 AS r_id1, r.id4 AS r_id4, r.id5 AS r_id5, r.v2
    FROM j1 AS l JOIN j1_medium AS r ON l.id2 = r.id2
) AS result;
