-- A rare word anywhere in a long string.
SELECT count(*) AS n FROM hits WHERE url LIKE '%kayak%';
