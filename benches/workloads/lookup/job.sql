SET preserve_insertion_order = false;
CREATE VIEW orders AS FROM read_csv('../orders.csv', auto_detect = false, header = true, columns = {
    line_id: 'BIGINT', customer_id: 'INTEGER', customer_name: 'VARCHAR', country: 'VARCHAR',
    order_date: 'DATE', ship_date: 'VARCHAR', sku: 'VARCHAR', quantity: 'INTEGER',
    unit_price: 'DECIMAL(9,2)', discount: 'VARCHAR', tags: 'VARCHAR', note: 'VARCHAR'});
CREATE VIEW customers AS FROM read_csv('../customers.csv', auto_detect = false, header = true, columns = {
    customer_id: 'INTEGER', segment: 'VARCHAR', city: 'VARCHAR'});
CREATE VIEW tax_rates AS FROM read_csv('../tax_rates.csv', auto_detect = false, header = true, columns = {
    country: 'VARCHAR', first_day: 'DATE', last_day: 'DATE', tax_rate: 'VARCHAR'});

COPY (
    SELECT orders.*, segment, city, tax_rate
    FROM orders
    JOIN customers USING (customer_id)
    JOIN tax_rates ON orders.country = tax_rates.country AND order_date BETWEEN first_day AND last_day
) TO 'taxed.csv';
