import polars as pl

TYPES = pl.Schema(
    {"customer_id": pl.Int32(), "order_date": pl.Date(), "quantity": pl.Int32(), "unit_price": pl.Decimal(9, 2)}
)
orders = pl.scan_csv("../orders.csv", infer_schema=False, schema_overrides=TYPES)
orders.group_by("customer_id").agg(
    lines=pl.len(),
    units=pl.col("quantity").sum(),
    revenue=(pl.col("quantity") * pl.col("unit_price")).sum(),
    first_day=pl.col("order_date").min(),
    last_day=pl.col("order_date").max(),
).sink_csv("totals.csv", maintain_order=False)
