import polars as pl

KEY = pl.Schema({"line_id": pl.Int64})
orders, shipments = (
    pl.scan_csv(f"../{name}.csv", infer_schema=False, schema_overrides=KEY) for name in ("orders", "shipments")
)
orders.join(shipments, on="line_id", how="left").sink_csv("shipped.csv", maintain_order=False)
