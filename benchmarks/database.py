"""How the audit of a whole database grows with its tables, and what it costs beside DuckDB's SUMMARIZE.

Usage: python benchmarks/database.py [--tables 20 200] [--tpch FOLDER]

FOLDER holds TPC-H as Parquet files: `tpchgen-cli parquet -s 1 --output-dir FOLDER`.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
from common import print_table

import sqlad

ROWS = 500


def generated(tables: int) -> duckdb.DuckDBPyConnection:
    """A tree of tables, whose integer keys all overlap. Each copies a column of its parent, and has one orphan."""
    con = sqlad.connect()
    for number in range(tables):
        parent = max(number - 1, 0) // 2
        reference = f"if(i = 7, 9999, 1 + hash(i, {number}) % {ROWS})::INTEGER" if number else "NULL::INTEGER"
        con.execute(f"""
            CREATE TABLE table_{number} AS
            SELECT i AS id, {reference} AS table_{parent}_id, 'zone ' || hash(i, {number}, 'zone') % 9 AS zone,
                   'zone ' || hash(table_{parent}_id::BIGINT, {parent}, 'zone') % 9 AS parent_zone,
                   1 + hash(i, {number}, 'quantity') % 20 AS quantity, hash(i, {number}, 'price') % 9000 / 100 AS price,
                   DATE '2024-01-01' + (hash(i, {number}, 'day') % 365)::INTEGER AS day
            FROM range(1, {ROWS + 1}) r(i)""")
    return con


def timed(work: Callable[[], object]) -> dict[str, float]:
    clock, cpu = time.perf_counter(), time.process_time()
    work()
    return {"seconds": time.perf_counter() - clock, "CPU seconds": time.process_time() - cpu}


def audit(con: duckdb.DuckDBPyConnection) -> dict[str, object]:
    kinds: list[tuple[str]] = []
    cost = timed(lambda: kinds.extend(con.execute("SELECT kind FROM sqlad_audit() WHERE score > 0").fetchall()))
    return cost | {"orphan lines": kinds.count(("orphan",)), "other problems": len(kinds) - kinds.count(("orphan",))}


def tpch(folder: Path) -> list[dict[str, object]]:
    con, names = sqlad.connect(), [path.stem for path in folder.glob("*.parquet")]
    for name in names:
        con.read_parquet(str(folder / f"{name}.parquet")).create(name)
    return [
        {"work": "SUMMARIZE"} | timed(lambda: [con.execute(f"SUMMARIZE {name}").fetchall() for name in names]),
        {"work": "sqlad_rules: the relations alone"} | timed(lambda: con.execute("FROM sqlad_rules()").fetchall()),
        {"work": "sqlad_audit"} | audit(con),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", type=int, nargs="*", default=[20, 200])
    parser.add_argument("--tpch", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    audit(generated(3))  # Loads the compiled kernels.
    print_table("Generated databases", [{"tables": size} | audit(generated(size)) for size in options.tables])
    if options.tpch:
        print_table("TPC-H", tpch(options.tpch))


if __name__ == "__main__":
    main()
