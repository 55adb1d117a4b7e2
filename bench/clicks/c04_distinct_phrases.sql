-- A distinct count of strings, most of which are empty.
SELECT count(DISTINCT search_phrase) AS phrases FROM hits;
