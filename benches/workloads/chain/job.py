import polars as pl

TYPES = pl.Schema(
    {
        "order_date": pl.Date,
        "ship_date": pl.Date,
        "quantity": pl.Int32,
        "unit_price": pl.Decimal(9, 2),
        "discount": pl.Decimal(3, 2),
    }
)
is_doubtful = (pl.col("net") > 1000) & (pl.col("wait") > 5) & (pl.col("region") == "other")
(
    pl.scan_csv("../orders.csv", infer_schema=False, schema_overrides=TYPES)
    .with_columns(gross=pl.col("quantity") * pl.col("unit_price"))
    .with_columns(net=pl.col("gross").cast(pl.Decimal(14, 4)) * (1 - pl.col("discount").fill_null(0)))
    .filter(pl.col("ship_date").is_not_null())
    .with_columns(wait=pl.col("ship_date").to_physical() - pl.col("order_date").to_physical())
    .with_columns(
        region=pl.when(pl.col("country").is_in(["us", "ca"])).then(pl.lit("north")).otherwise(pl.lit("other"))
    )
    .with_columns(review=pl.when(is_doubtful).then(pl.lit("Y")).otherwise(pl.lit("N")))
    .sink_csv("flagged.csv")
)
