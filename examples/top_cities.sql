-- From the root of the checkout: go run ./cmd/tailrace sql -f examples/top_cities.sql
SELECT city, count(*) AS orders, sum(quantity * price) AS revenue
FROM 'examples/orders.parquet'
GROUP BY city
ORDER BY revenue DESC;
