-- A sum and a count by six columns, which leaves nearly every row a group of its own.
SELECT count(*) AS n, max(id1) AS max_id1, max(id2) AS max_id2, max(id3) AS max_id3,
    max(id4) AS max_id4, max(id5) AS max_id5, max(id6) AS max_id6, sum(total) AS sum_total,
    max(total) AS max_total, sum(members) AS sum_members, max(members) AS max_members
FROM (
    SELECT id1, id2, id3, id4, id5, id6, sum(v3) AS total, count(*) AS members
    FROM g1 GROUP BY id1, id2, id3, id4, id5, id6
) AS result;
