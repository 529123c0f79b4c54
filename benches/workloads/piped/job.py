import sys

import polars as pl

TYPES = pl.Schema({"quantity": pl.Int32, "unit_price": pl.Decimal(9, 2)})
orders = pl.scan_csv(sys.stdin.buffer.read(), infer_schema=False, schema_overrides=TYPES)
orders.filter(pl.col("quantity") * pl.col("unit_price") >= 100).sink_csv("large.csv")
