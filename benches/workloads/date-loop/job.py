import polars as pl

orders = pl.scan_csv("../orders.csv", infer_schema=False, schema_overrides={"order_date": pl.Date})
ordered, due = pl.col("order_date"), pl.col("due")
# Three fixed offsets are faster than one that is read from a column.
dates = pl.concat_list(ordered.dt.offset_by(f"{months}mo") for months in (1, 2, 3))
(
    orders.select("line_id", ordered, number=pl.lit([1, 2, 3]), due=dates)
    .explode("number", "due")
    .select(
        "line_id",
        "number",
        due,
        spelled=due.dt.strftime("%d/%m/%Y"),
        weekday=due.dt.weekday() - 1,
        days_away=due.to_physical() - ordered.to_physical(),
    )
    .sink_csv("instalments.csv")
)
