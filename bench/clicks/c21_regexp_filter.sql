-- A regular expression that is not anchored at the start.
SELECT count(*) AS n FROM hits WHERE url ~ '.*/[0-9]+7[?]from=[a-m][a-z]+-.*';
