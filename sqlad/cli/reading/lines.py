"""The line on which each record of a text file starts, which DuckDB's readers do not tell."""

import glob
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from sqlad.arrays import Ints
from sqlad.cli.reading.source import PLACE
from sqlad.columns.spelling import literal

_LONGEST_LINE = 2**24


def only(path: Path) -> str:
    """SQL for this one file, though its name may hold a wildcard or start like a URL."""
    return literal(glob.escape(str(path.absolute())))


def filled_lines(connection: duckdb.DuckDBPyConnection, path: Path) -> Ints:
    """The numbers, from 1, of the lines that hold more than spaces."""
    lines = f"""read_csv({only(path)}, auto_detect = false, hive_partitioning = false, columns = {{text: 'VARCHAR'}},
        header = false, delim = '', quote = '', escape = '', strict_mode = false, max_line_size = {_LONGEST_LINE})"""
    filled = connection.execute(f"SELECT coalesce(ltrim(text, ' ') <> '', false) AS filled FROM {lines}")
    return np.flatnonzero(filled.fetchnumpy()["filled"]) + 1


def filled_spans(connection: duckdb.DuckDBPyConnection, table: str, fields: list[str]) -> Ints:
    """How many filled lines each record takes: one, and one more for each run of line breaks in a quoted value."""
    breaks = rf"len(regexp_extract_all(concat_ws(',', {', '.join(fields)}), '[\r\n][\r\n ]*'))"
    return np.asarray(connection.execute(f"SELECT 1 + {breaks} AS span FROM {table}").fetchnumpy()["span"], np.int64)


def with_lines(connection: duckdb.DuckDBPyConnection, table: str, lines: Ints) -> str:
    """SQL for the table with one of `lines` beside each row, as PLACE."""
    connection.register(f"{table}_lines", pa.table({PLACE: lines}))
    return f"{table} POSITIONAL JOIN {table}_lines"
