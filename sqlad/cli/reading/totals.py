"""The row of totals that a spreadsheet has at its foot. Audited as data, each of its cells would be a finding."""

import math
import re

import duckdb

from sqlad.cli.reading.source import FILE, PLACE, Source
from sqlad.columns import values
from sqlad.columns.spelling import identifier

_LABEL = re.compile(r"\b(total(s|e|es)?|totaal|totaux|sum|summe|suma|gesamt\w*)\b|合計|合计|итого", re.IGNORECASE)
_ROUNDING = 1e-3
"""A spreadsheet adds up the exact numbers, and saves them as they are shown."""


def remove_totals(connection: duckdb.DuckDBPyConnection, table: str, view: Source) -> list[str]:
    """Delete each file's totals from `table`, and say so. `view` is that table with its numbers in standard form."""
    cells = ", ".join(f"trim({identifier(name)}::VARCHAR)" for name in view.columns)
    last = f"SELECT {FILE}, max({PLACE}) AS {PLACE} FROM {table} GROUP BY {FILE}"
    feet = f"SELECT {FILE}, {PLACE}, {cells} FROM {view.located} JOIN ({last}) USING ({FILE}, {PLACE}) ORDER BY 1"
    notes = []
    for file, place, *row in connection.execute(feet).fetchall():
        above = f"{view.located} WHERE {FILE} = {file} AND {PLACE} < {place}"
        if _is_total(connection, dict(zip(view.columns, row, strict=True)), above):
            connection.execute(f"DELETE FROM {table} WHERE {FILE} = {file} AND {PLACE} = {place}")
            notes.append(f"{view.files[file]}: left out {view.place} {place}, which holds the sums of the rows above.")
    return notes


def _is_total(connection: duckdb.DuckDBPyConnection, row: dict[str, str | None], above: str) -> bool:
    """It has a label and at least one sum, or else nothing but sums and empty cells."""
    filled = {name: cell for name, cell in row.items() if cell and cell.lower() not in values.NULL_WORDS}
    numbers = {name: float(cell) for name, cell in filled.items() if re.match(values.NUMBER, cell)}
    if numbers and any(map(_LABEL.search, filled.values())):
        return any(_are_sums(connection, numbers, above))
    return 0 < len(numbers) == len(filled) < len(row) and all(_are_sums(connection, numbers, above))


def _are_sums(connection: duckdb.DuckDBPyConnection, numbers: dict[str, float], above: str) -> list[bool]:
    """Zero is the sum of too many columns, and a number that equals a lone one above it may only repeat it."""
    addends = [f"nullif(try_cast({identifier(name)} AS DOUBLE), 0)" for name in numbers]
    listed = ", ".join(f"if(count({each}) > 1, sum({each}), 0)" for each in addends)
    sums = connection.execute(f"SELECT {listed} FROM {above}").fetchall()[0]
    return [
        total != 0 and math.isclose(number, total, rel_tol=_ROUNDING)
        for number, total in zip(numbers.values(), sums, strict=True)
    ]
