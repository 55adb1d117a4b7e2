-- The shapes of db-benchmark's G1_1e7_1e2 and J1_1e7: unsorted, with no NULLs.
CREATE MACRO n_rows() AS (1e7 * getvariable('scale'))::BIGINT;
CREATE MACRO reading(i, stream) AS below(100000000, i, stream) / 1e6;

CREATE VIEW g1 AS
SELECT printf('id%03d', 1 + below(100, i, 1)) AS id1,
    printf('id%03d', 1 + below(100, i, 2)) AS id2,
    printf('id%010d', 1 + below(n_rows() // 100, i, 3)) AS id3,
    1 + below(100, i, 4)::INT AS id4,
    1 + below(100, i, 5)::INT AS id5,
    1 + below(n_rows() // 100, i, 6)::INT AS id6,
    1 + below(5, i, 7)::INT AS v1,
    1 + below(15, i, 8)::INT AS v2,
    reading(i, 9) AS v3
FROM range(n_rows()) t(i);

-- Each side of a join has n keys, of which the other side lacks a tenth. The factor is a prime.
CREATE MACRO left_key(n, place) AS (1 + place * 2654435761 % (n + n // 10))::INT;
CREATE MACRO right_key(n, place) AS left_key(n, place + n // 10);
CREATE MACRO n_small() AS greatest(10, n_rows() // 1000000);
CREATE MACRO n_medium() AS n_rows() // 1000;
CREATE MACRO shuffled(n, stream) AS TABLE FROM range(n) t(i) ORDER BY bits(i, stream);

CREATE VIEW j1 AS
SELECT left_key(n_small(), below(n_small(), i, 10)) AS id1,
    left_key(n_medium(), below(n_medium(), i, 11)) AS id2,
    left_key(n_rows(), i) AS id3,
    'id' || id1 AS id4, 'id' || id2 AS id5, 'id' || id3 AS id6, reading(i, 12) AS v1
FROM shuffled(n_rows(), 13);

CREATE VIEW j1_small AS
SELECT right_key(n_small(), i) AS id1, 'id' || id1 AS id4, reading(i, 14) AS v2
FROM shuffled(n_small(), 15);

CREATE VIEW j1_medium AS
SELECT right_key(n_small(), below(n_small(), i, 16)) AS id1,
    right_key(n_medium(), i) AS id2,
    'id' || id1 AS id4, 'id' || id2 AS id5, reading(i, 17) AS v2
FROM shuffled(n_medium(), 18);

CREATE VIEW j1_big AS
SELECT right_key(n_small(), below(n_small(), i, 19)) AS id1,
    right_key(n_medium(), below(n_medium(), i, 20)) AS id2,
    right_key(n_rows(), i) AS id3,
    'id' || id1 AS id4, 'id' || id2 AS id5, 'id' || id3 AS id6, reading(i, 21) AS v2
FROM shuffled(n_rows(), 22);
