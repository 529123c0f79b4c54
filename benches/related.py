"""Write seeded tables that belong to an order-lines CSV, each as NAME.csv beside it."""

import argparse
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from generate import COUNTRIES, hundredths

CARRIERS = ["DHL", "FedEx", "Royal Mail", "UPS", "Yamato"]
SEGMENTS = ["consumer", "small business", "corporate", "public sector"]
CITIES = ["Austin", "Berlin", "Kraków", "Leeds", "Lyon", "Osaka", "Pune", "São Paulo", "Toronto"]
TAX_YEARS = range(2022, 2026)


def pick(values: Sequence[str], rows: int, rng: np.random.Generator) -> pl.Series:
    return pl.Series(values).gather(rng.integers(0, len(values), rows))


def shipments(orders: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """One row for each line that has been shipped, in random order."""
    shipped = orders.filter(pl.col("ship_date").is_not_null())["line_id"]
    rows = len(shipped)
    return pl.select(
        line_id=shipped.gather(rng.permutation(rows)),
        carrier=pick(CARRIERS, rows, rng),
        tracking="TR" + pl.Series(rng.integers(10**11, 10**12, rows)).cast(pl.String),
        freight=hundredths(pl.Series(rng.integers(100, 5000, rows))),
    )


def customers(orders: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    ids = orders["customer_id"].unique().sort()
    return pl.select(customer_id=ids, segment=pick(SEGMENTS, len(ids), rng), city=pick(CITIES, len(ids), rng))


def tax_rates(_: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """One row for each country and year."""
    periods = [(code, date(year, 1, 1), date(year, 12, 31)) for code in sorted(set(COUNTRIES)) for year in TAX_YEARS]
    table = pl.DataFrame(periods, schema=["country", "first_day", "last_day"], orient="row")
    return table.with_columns(tax_rate=hundredths(pl.Series(rng.integers(5, 25, table.height))))


def yesterday(orders: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """The lines before 3% were added, 2% removed and 5% given another quantity."""
    fate = pl.Series(rng.random(orders.height))
    other_quantity = (pl.col("quantity").cast(pl.Int32) + 1).cast(pl.String)
    return orders.with_columns(
        line_id=pl.when(fate.is_between(0.03, 0.05)).then("9" + pl.col("line_id")).otherwise("line_id"),
        quantity=pl.when(fate > 0.95).then(other_quantity).otherwise("quantity"),
    ).filter(fate > 0.01)


TABLES = {table.__name__: table for table in (shipments, customers, tax_rates, yesterday)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orders", type=Path)
    parser.add_argument("names", nargs="+", choices=TABLES)
    args = parser.parse_args()
    orders = pl.read_csv(args.orders, infer_schema=False)
    for name in args.names:
        TABLES[name](orders, np.random.default_rng(1)).write_csv(args.orders.with_name(f"{name}.csv"))


if __name__ == "__main__":
    main()
