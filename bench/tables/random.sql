-- Random values as functions of a seed, so that they do not depend on the order of the work.
-- Each use of a seed names its own stream, below 128.
CREATE MACRO bits(seed, stream) AS (hash(seed::BIGINT * 128 + stream) >> 1)::BIGINT;
CREATE MACRO below(n, seed, stream) AS bits(seed, stream) % n;
CREATE MACRO uniform(seed, stream) AS bits(seed, stream) / 9223372036854775808e0;
CREATE MACRO chance(p, seed, stream) AS uniform(seed, stream) < p::DOUBLE;

-- A rank from 1 to n, whose frequency falls as the rank to the power of s. s must not be 1.
CREATE MACRO zipf(n, s, seed, stream) AS
    floor(pow(1 + uniform(seed, stream) * (pow(n + 1, 1 - s) - 1), 1 / (1 - s)))::BIGINT;
CREATE MACRO one_of(choices, seed, stream) AS choices[zipf(len(choices), 1.2, seed, stream)];
