import polars as pl

COUNTS, AMOUNTS = ["m1", "m31", "m61", "m91"], ["m2", "m32", "m62", "m92"]
TYPES = pl.Schema({name: pl.Int32 for name in COUNTS} | {name: pl.Decimal(5, 2) for name in AMOUNTS})
orders = pl.scan_csv("../orders.csv", infer_schema=False, schema_overrides=TYPES)
orders.drop("note", "m45", "m75").with_columns(
    pl.col("m15").str.to_uppercase(), count=pl.sum_horizontal(COUNTS), amount=pl.sum_horizontal(AMOUNTS)
).sink_csv("summed.csv")
