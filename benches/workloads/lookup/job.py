import polars as pl


def scan(name: str, types: pl.Schema) -> pl.LazyFrame:
    return pl.scan_csv(f"../{name}.csv", infer_schema=False, schema_overrides=types)


orders = scan("orders", pl.Schema({"customer_id": pl.Int32, "order_date": pl.Date}))
customers = scan("customers", pl.Schema({"customer_id": pl.Int32}))
tax_rates = scan("tax_rates", pl.Schema({"first_day": pl.Date, "last_day": pl.Date}))
(
    orders.join(customers, on="customer_id")
    .join(tax_rates, on="country")
    .filter(pl.col("order_date").is_between("first_day", "last_day"))
    .drop("first_day", "last_day")
    .sink_csv("taxed.csv", maintain_order=False)
)
