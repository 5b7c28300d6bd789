"""Tables of any size for scaling.py, which DuckDB writes straight to Parquet."""

from pathlib import Path
from typing import NamedTuple

import duckdb


class Shape(NamedTuple):
    groups: int
    """Of five columns that depend on each other: three categories and two measures."""
    values: int
    """In each group's finest category."""
    dirty: float
    """The share of rows with one wrong cell."""

    @property
    def columns(self) -> int:
        return 5 * self.groups


SHAPES = {
    f"{width}-{variety}-{state}": Shape(groups, values, dirty)
    for width, groups in (("narrow", 2), ("wide", 40))
    for variety, values in (("few", 24), ("many", 100_000))
    for state, dirty in (("clean", 0.0), ("dirty", 0.1))
}


def _chance(key: str, salt: int) -> str:
    """SQL for a number between 0 and 1 that the key and the salt fix."""
    return f"(hash(hash({key}) // 2 + {salt}) % 1000000007 + 0.5) / 1000000007"


def _group(number: int, shape: Shape) -> list[str]:
    """An item fixes its family and nearly its price. The channel leans on the family, and the weight stands alone."""

    def draw(salt: int) -> str:
        return _chance("id", 10 * number + salt + 2)

    def item(salt: int) -> str:
        return f"floor({draw(salt)} * {shape.values})::BIGINT"

    def columns(item: str, salt: int) -> dict[str, str]:
        return {
            "item": f"'item-' || {item}",
            "family": f"'family-' || {item} // 4",
            "channel": f"['web', 'shop', 'app', 'mail'][1 + ({item} // 4 + floor(4 * {draw(salt)} ** 2)::BIGINT) % 4]",
            "price": f"round(exp(1 + 4 * {_chance(item, number)}) * (0.95 + 0.1 * {draw(salt + 1)}), 2)",
            "weight": f"round(100 + 10 * sqrt(-2 * ln({draw(2)})) * cos(2 * pi() * {draw(3)}), 1)",
        }

    right, wrong = columns(item(0), 4), columns(item(1), 6)
    wrong["weight"] = f"100 * {right['weight']}"
    return [
        f"if(wrong_cell = {5 * number + place}, {wrong[name]}, {right[name]}) AS {name}_{number}"
        for place, name in enumerate(right)
    ]


def write(path: Path, shape: Shape, rows: int, first: int = 0) -> Path:
    """A wrong cell holds the value of another item, or a weight a hundred times too large."""
    columns = ", ".join(column for number in range(shape.groups) for column in _group(number, shape))
    wrong_cell = f"if({_chance('id', 0)} < {shape.dirty}, floor({_chance('id', 1)} * {shape.columns}), -1)"
    numbered = f"SELECT id, {wrong_cell} AS wrong_cell FROM range({first}, {first + rows}) AS numbers(id)"
    with duckdb.connect() as con:
        con.sql(f"SELECT {columns} FROM ({numbered})").to_parquet(str(path))
    return path
