"""Names and values as DuckDB's SQL reads them."""

from collections.abc import Collection, Sequence


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """A string literal, which DuckDB casts to the type of the column that it is compared with."""
    # DuckDB's parser ends a statement at a NUL character, even inside quotes.
    parts = ["'" + part.replace("'", "''") + "'" for part in text.split("\0")]
    return parts[0] if len(parts) == 1 else f"({' || chr(0) || '.join(parts)})"


def double_literal(number: float) -> str:
    """Without an exponent DuckDB reads a DECIMAL, which rounds differently and whose products can overflow."""
    digits = repr(number)
    return digits if "e" in digits else f"{digits}e0"


def among(names: Sequence[str], rows: Collection[Sequence[str | None]], bytewise: bool = False) -> str:
    """The predicate for the rows that have one of these combinations. `bytewise` overrules the first one's collation.

    >>> print(among(["a"], [["x"], ["y"]]), among(["a", "b"], [["x", None]]), sep="; ")
    "a" IN ('x', 'y'); "a" = 'x' AND "b" IS NULL
    """
    cells = [identifier(name) + "::VARCHAR COLLATE C" * (bytewise and not at) for at, name in enumerate(names)]
    listed = sorted(literal(row[0]) for row in rows if row[0] is not None)
    if len(names) == 1 and len(listed) == len(rows) > 1:
        return f"{cells[0]} IN ({', '.join(listed)})"
    each = sorted(" AND ".join(map(_holds, cells, row)) for row in rows)
    return each[0] if len(each) == 1 else f"({' OR '.join(each)})"


def is_equal(name: str, value: str | None) -> str:
    return _holds(identifier(name), value)


def _holds(cell: str, value: str | None) -> str:
    return f"{cell} IS NULL" if value is None else f"{cell} = {literal(value)}"
