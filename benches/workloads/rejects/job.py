import polars as pl

orders = pl.scan_csv("../orders.csv", infer_schema=False, schema_overrides={"unit_price": pl.Decimal(9, 2)})
priced = orders.with_columns(gross=pl.col("quantity").cast(pl.Int32, strict=False) * pl.col("unit_price"))
# Reading once into memory beats two streaming scans.
priced = priced.collect().lazy()
failed = pl.col("gross").is_null()
sinks = [
    priced.filter(~failed).sink_csv("priced.csv", lazy=True),
    priced.filter(failed).drop("gross").sink_csv("refused.csv", lazy=True),
]
pl.collect_all(sinks, engine="streaming")
