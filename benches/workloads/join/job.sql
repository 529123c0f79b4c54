SET preserve_insertion_order = false;
CREATE VIEW orders AS FROM read_csv('../orders.csv', auto_detect = false, header = true, columns = {
    line_id: 'BIGINT', customer_id: 'INTEGER', customer_name: 'VARCHAR', country: 'VARCHAR',
    order_date: 'VARCHAR', ship_date: 'VARCHAR', sku: 'VARCHAR', quantity: 'INTEGER',
    unit_price: 'DECIMAL(9,2)', discount: 'VARCHAR', tags: 'VARCHAR', note: 'VARCHAR'});
CREATE VIEW shipments AS FROM read_csv('../shipments.csv', auto_detect = false, header = true, columns = {
    line_id: 'BIGINT', carrier: 'VARCHAR', tracking: 'VARCHAR', freight: 'VARCHAR'});

COPY (FROM orders LEFT JOIN shipments USING (line_id)) TO 'shipped.csv';
