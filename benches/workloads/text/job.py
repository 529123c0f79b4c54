import polars as pl

orders = pl.scan_csv("../orders.csv", infer_schema=False)
name = pl.col("name")
orders.with_columns(name=pl.col("customer_name").str.strip_chars(" ")).select(
    "line_id",
    upper_name=name.str.to_uppercase(),
    login=pl.concat_str(
        name.str.head(3).str.to_lowercase(), pl.lit("."), pl.col("sku").str.split_exact("-", 1).struct[1]
    ),
    surname=name.str.split_exact(" ", 1).struct[1],
    name_len=name.str.len_chars(),
    ending=name.str.tail(4),
    tag_list=pl.col("tags").str.replace_all("|", "; ", literal=True),
    is_gift=pl.when(pl.col("tags").str.contains("gift", literal=True)).then(pl.lit("Y")).otherwise(pl.lit("N")),
    summary=pl.col("note").str.head(10).fill_null("none"),
).sink_csv("cleaned.csv")
