import polars as pl

KEY = pl.Schema({"line_id": pl.Int64})
after, before = (
    pl.scan_csv(f"../{name}.csv", infer_schema=False, schema_overrides=KEY) for name in ("orders", "yesterday")
)
names = after.collect_schema().names()
is_new, is_gone = pl.col("line_id_right").is_null(), pl.col("line_id").is_null()
differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_right")) for name in names)
(
    after.join(before, on="line_id", how="full")
    .filter(differs)
    .select(
        *(pl.when(is_gone).then(f"{name}_right").otherwise(name).alias(name) for name in names),
        change_code=pl.when(is_new).then(1).when(is_gone).then(2).otherwise(3),
    )
    .sink_csv("changes.csv", maintain_order=False)
)
