-- Groups by several expressions of one column.
SELECT client_ip, client_ip - 1 AS less_one, client_ip - 2 AS less_two, count(*) AS n
FROM hits
GROUP BY client_ip, client_ip - 1, client_ip - 2
ORDER BY n DESC, client_ip
LIMIT 10;
