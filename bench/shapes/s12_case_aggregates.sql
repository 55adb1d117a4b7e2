-- A pivot: most of the work is in the expressions.
SELECT l_shipinstruct,
    sum(CASE WHEN l_shipmode = 'AIR' OR l_shipmode = 'REG AIR' THEN 1 ELSE 0 END) AS by_air,
    sum(CASE WHEN l_shipmode IN ('RAIL', 'TRUCK') THEN l_quantity ELSE NULL END) AS by_land,
    sum(CASE WHEN l_receiptdate > l_commitdate THEN l_extendedprice ELSE NULL END) AS late_value,
    sum(CASE WHEN l_quantity < 10 THEN 1 WHEN l_quantity < 25 THEN 2
        WHEN l_quantity < 40 THEN 3 ELSE 4 END) AS size_score,
    max(CASE l_returnflag WHEN 'R' THEN l_receiptdate ELSE l_commitdate END) AS last_event,
    avg(CASE WHEN l_discount > l_tax THEN l_linenumber ELSE 0 END) AS mean_line
FROM lineitem
GROUP BY l_shipinstruct
ORDER BY l_shipinstruct;
