SET preserve_insertion_order = false;
CREATE VIEW orders AS FROM read_csv('../orders.csv', auto_detect = false, header = true, columns = {
    line_id: 'BIGINT', customer_id: 'INTEGER', customer_name: 'VARCHAR', country: 'VARCHAR',
    order_date: 'VARCHAR', ship_date: 'VARCHAR', sku: 'VARCHAR', quantity: 'INTEGER',
    unit_price: 'DECIMAL(9,2)', discount: 'VARCHAR', tags: 'VARCHAR', note: 'VARCHAR'});
CREATE VIEW yesterday AS FROM read_csv('../yesterday.csv', auto_detect = false, header = true, columns = {
    line_id: 'BIGINT', customer_id: 'INTEGER', customer_name: 'VARCHAR', country: 'VARCHAR',
    order_date: 'VARCHAR', ship_date: 'VARCHAR', sku: 'VARCHAR', quantity: 'INTEGER',
    unit_price: 'DECIMAL(9,2)', discount: 'VARCHAR', tags: 'VARCHAR', note: 'VARCHAR'});

COPY (
    SELECT coalesce(a.line_id, b.line_id) AS line_id,
        if(a.line_id IS NULL, b.customer_id, a.customer_id) AS customer_id,
        if(a.line_id IS NULL, b.customer_name, a.customer_name) AS customer_name,
        if(a.line_id IS NULL, b.country, a.country) AS country,
        if(a.line_id IS NULL, b.order_date, a.order_date) AS order_date,
        if(a.line_id IS NULL, b.ship_date, a.ship_date) AS ship_date,
        if(a.line_id IS NULL, b.sku, a.sku) AS sku,
        if(a.line_id IS NULL, b.quantity, a.quantity) AS quantity,
        if(a.line_id IS NULL, b.unit_price, a.unit_price) AS unit_price,
        if(a.line_id IS NULL, b.discount, a.discount) AS discount,
        if(a.line_id IS NULL, b.tags, a.tags) AS tags,
        if(a.line_id IS NULL, b.note, a.note) AS note,
        CASE WHEN b.line_id IS NULL THEN 1 WHEN a.line_id IS NULL THEN 2 ELSE 3 END AS change_code
    FROM orders a FULL JOIN yesterday b ON a.line_id = b.line_id
    WHERE a.line_id IS NULL OR b.line_id IS NULL
        OR a.customer_id IS DISTINCT FROM b.customer_id
        OR a.customer_name IS DISTINCT FROM b.customer_name
        OR a.country IS DISTINCT FROM b.country
        OR a.order_date IS DISTINCT FROM b.order_date
        OR a.ship_date IS DISTINCT FROM b.ship_date
        OR a.sku IS DISTINCT FROM b.sku
        OR a.quantity IS DISTINCT FROM b.quantity
        OR a.unit_price IS DISTINCT FROM b.unit_price
        OR a.discount IS DISTINCT FROM b.discount
        OR a.tags IS DISTINCT FROM b.tags
        OR a.note IS DISTINCT FROM b.note
) TO 'changes.csv';
