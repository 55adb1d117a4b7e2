-- Prefix, suffix, substring and general patterns over a column with no dictionary.
SELECT l_returnflag, count(*) AS items, min(l_comment) AS first_comment
FROM lineitem
WHERE (l_comment LIKE '%iron%dep%' OR l_comment LIKE 'fur%' OR l_comment LIKE '%ackages'
        OR l_comment LIKE '%b_ld a%')
    AND l_comment NOT LIKE '%sly%'
GROUP BY l_returnflag
ORDER BY l_returnflag;
