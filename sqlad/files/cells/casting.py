"""Give text columns the types of their values, where that loses nothing.

DuckDB's own choice rounds long ids, drops the + of a phone number, and fails on a word that comes late in the file.
"""

from collections.abc import Mapping
from dataclasses import replace

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sqlad.columns.values import plain
from sqlad.errors import InputError
from sqlad.files.cells.margins import find_margins
from sqlad.files.cells.spelling import Spellings, find_spellings
from sqlad.files.layout import CsvLayout
from sqlad.files.nested import with_fields
from sqlad.files.source import FILE, PLACE, ReadOptions, Source, columns_of, new_relation
from sqlad.text.gaps import NULL_WORDS, stands_for_null
from sqlad.text.numbers import ROUNDED_CODE
from sqlad.text.patterns import matches
from sqlad.text.sql import identifier, literal

_SAMPLE_ROWS = 20_000
"""That spellings are told from. More would meet rarer ones, and take longer for every column."""
_WHOLE = r"(?:0|[1-9]\d{0,14})"
_EXPONENT = r"(?:[0-2]?\d?\d)"
_DAY, _CLOCK = r"\d{4}-\d\d-\d\d", r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
_FORMS = {
    "BIGINT": r"-?(?:0|[1-9]\d{0,17})(?:\.0)?",  # pandas writes 2.0 in a column of integers that has a gap.
    "DOUBLE": rf"-?{_WHOLE}|[+-]?(?:{_WHOLE}?\.\d+(?:[eE][+-]?{_EXPONENT})?|\d[eE][+-]{_EXPONENT}|inf|Infinity)",
    "DATE": _DAY,
    "TIMESTAMP": rf"{_DAY}(?:[ T]{_CLOCK}Z?)?",
    "TIMESTAMPTZ": rf"{_DAY}(?:[ T]{_CLOCK} ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?",
    "TIME": _CLOCK,
    "BOOLEAN": "(?i:true|false)",
}
_LENGTHS = {"DATE": 10, "TIMESTAMP": 19}
"""At its usual length, a cell that can be cast needs no pattern, which is slower."""
_GAPS = ", ".join(map(literal, NULL_WORDS))


def typed(connection: duckdb.DuckDBPyConnection, text: Source, options: ReadOptions) -> Source:
    """For a table that was loaded as text, from files or a sheet. Its `written` has the damaged lines, if any."""
    ((rows,),) = connection.execute(f"SELECT count(*) FROM {text.located}").fetchall()
    spread = f"WHERE hash({PLACE}) % {rows // _SAMPLE_ROWS + 1} = 0"
    samples = _samples(connection, _text_columns(text, options), f"{text.located} {spread}")
    sep = next((layout.dialect.sep for layout in text.layouts if isinstance(layout, CsvLayout)), None)
    found = find_spellings(connection, samples, options, sep)
    if found.ambiguous:
        raise InputError(f"{text.title} is ambiguous. {found.ambiguities()} If they are something else, pass --role.")
    source = _respelled(connection, text, found, is_stored=True)
    margins = find_margins(connection, source)
    is_data = " AND ".join(f"({FILE} <> {file} OR {PLACE} <> {place})" for file, place in margins) or "true"
    data = f"(FROM {source.located} WHERE {is_data})"
    if margins or found.how:
        samples = _samples(connection, list(samples), f"{data} {spread}")
    casts = {name: _cast(identifier(name), kind) for name, kind in _types(connection, data, samples).items()}
    # A view, because a cast costs less than the memory for a second copy of the table.
    located = new_relation(connection, f"{_select(text, casts)} FROM {data}")
    damaged = f" UNION ALL BY NAME FROM {text.written}" if text.written else ""
    written = new_relation(connection, f"FROM {text.located} WHERE {is_data}{damaged}")
    notes = (*source.notes, *margins.values())
    return replace(source, located=located, columns=columns_of(connection, located), notes=notes, written=written)


def respelled(connection: duckdb.DuckDBPyConnection, source: Source, options: ReadOptions) -> Source:
    """For a table whose owner chose its types. They stay, and what is ambiguous stays text, with a note."""
    source = with_fields(connection, source, options)
    samples = _samples(connection, _text_columns(source, options), f"{source.located} LIMIT {_SAMPLE_ROWS}")
    return _respelled(connection, source, find_spellings(connection, samples, options, None), is_stored=False)


def _text_columns(source: Source, options: ReadOptions) -> list[str]:
    text = (name for name, kind in source.columns.items() if kind == "VARCHAR")
    return [name for name in text if name.lower() not in options.as_written]


def _samples(connection: duckdb.DuckDBPyConnection, names: list[str], rows: str) -> dict[str, pa.StringArray]:
    """Trimmed, and without gaps."""
    if not names:
        return {}
    table = connection.sql(f"SELECT {', '.join(map(identifier, names))} FROM {rows}").to_arrow_table()
    trimmed = [pc.utf8_trim(plain(column).drop_null(), " ") for column in table.columns]
    return {name: text.filter(~stands_for_null(text)) for name, text in zip(names, trimmed, strict=True)}


def _respelled(connection: duckdb.DuckDBPyConnection, source: Source, found: Spellings, is_stored: bool) -> Source:
    """If `is_stored`, spellings are parsed once and not on each pass."""
    cells = {name: spelling.read(identifier(name)) for name, spelling in found.chosen.items()}
    query = f"{_select(source, cells)} FROM {source.located}"
    notes = [f"{source.title}: read {'; '.join(found.described())}."] * bool(found.how)
    notes += [f"{source.title}: {found.ambiguities()}"] * bool(found.ambiguous)
    notes += [f"{doubt} to have them judged as such." for doubt in found.doubts]
    located = new_relation(connection, query, is_stored and bool(found.how))
    return replace(
        source, located=located, notes=(*source.notes, *notes), written=source.located, spellings=found.chosen
    )


def _select(source: Source, cells: Mapping[str, str]) -> str:
    listed = ", ".join(f"{cells.get(name, identifier(name))} AS {identifier(name)}" for name in source.columns)
    return f"SELECT {listed}, {FILE}, {PLACE}"


def _types(connection: duckdb.DuckDBPyConnection, rows: str, samples: Mapping[str, pa.StringArray]) -> dict[str, str]:
    """A column with any other value stays text, and the audit finds that value among its numbers or dates."""
    likely = {}
    for name, sample in samples.items():
        if kind := next((kind for kind, form in _FORMS.items() if len(sample) and _all_match(sample, form)), None):
            likely[name] = kind
    likely = {name: kind for name, kind in likely.items() if kind != "DOUBLE" or not _are_rounded_codes(samples[name])}
    if not likely:
        return {}
    fits = ", ".join(f"bool_and({_fits(identifier(name), kind)})" for name, kind in likely.items())
    holds = connection.execute(f"SELECT {fits} FROM {rows}").fetchall()[0]
    return {name: kind for (name, kind), held in zip(likely.items(), holds, strict=True) if held}


def _are_rounded_codes(text: pa.StringArray) -> bool:
    """As a number, '4.48E+11' would no longer show that a spreadsheet has cut its digits."""
    return bool(matches(text, ROUNDED_CODE).any() and 2 * matches(text, r"^\d{10,}$").sum() > len(text))


def _all_match(text: pa.StringArray, form: str) -> bool:
    return all(matches(part, f"^(?:{form})$").all() for part in (text[:10], text))


def _fits(cell: str, kind: str) -> str:
    fits = f"regexp_full_match({cell}, {literal(f' *(?:{_FORMS[kind]}) *')})"
    if kind not in ("BIGINT", "DOUBLE"):  # The form of a number is proof enough, but 30 February has that of a date.
        has_form = f"if(strlen({cell}) = {_LENGTHS[kind]}, true, {fits})" if kind in _LENGTHS else fits
        fits = f"{has_form} AND {_cast(cell, kind)} NOTNULL"
    return f"CASE WHEN {fits} THEN true ELSE lower(trim({cell})) IN ({_GAPS}) END"


def _cast(cell: str, kind: str) -> str:
    """A word for a gap fails the cast, but for NaN."""
    cast = f"try_cast({f'trim({cell})' if kind == 'BOOLEAN' else cell} AS {kind})"
    return f"nullif({cast}, 'nan')" if kind == "DOUBLE" else cast
