SET preserve_insertion_order = false;
CREATE VIEW orders AS FROM read_csv('../orders.csv', auto_detect = false, header = true, columns = {
    line_id: 'BIGINT', customer_id: 'INTEGER', customer_name: 'VARCHAR', country: 'VARCHAR',
    order_date: 'DATE', ship_date: 'VARCHAR', sku: 'VARCHAR', quantity: 'INTEGER',
    unit_price: 'DECIMAL(9,2)', discount: 'VARCHAR', tags: 'VARCHAR', note: 'VARCHAR'});

COPY (
    SELECT customer_id, count(*) AS lines, sum(quantity) AS units, sum(quantity * unit_price) AS revenue,
        min(order_date) AS first_day, max(order_date) AS last_day
    FROM orders
    GROUP BY customer_id
) TO 'totals.csv';
