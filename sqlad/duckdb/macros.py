"""Read the files in sql/. A macro names the shared parts in sql/parts/ by `$passes`, `$source` and so on."""

import re
import threading
from functools import cache
from importlib.resources import files
from string import Template
from typing import NamedTuple

import duckdb

_FAMILIES = ("laff", "dlof", "audit", "monitor", "database", "help")
_START = "CREATE MACRO "
_WRITTEN = {"train_on": "(FROM repeat(train_on::VARCHAR, 1))"}
"""The bare name of a table would bind as a column."""
_WITH_A_MODEL = "{'tables': if((FROM repeat(model::VARCHAR, 1)) IS NULL, tables, []), 'exclude': exclude}"
"""The options of a function of several tables, which reads none of them if it is given a model."""
_SIGNATURE = re.compile(r"(\w+)\((.*?)\) AS( TABLE)?", re.DOTALL)
_lock = threading.Lock()
_parsed: dict[bool, list[duckdb.Statement]] = {}


class Macro(NamedTuple):
    name: str
    is_table: bool
    definition: str
    """From its name to the end of its COMMENT statement."""

    @property
    def stored(self) -> str:
        """DuckDB 1.5 could not import its own export of a macro with a parameter named `time`."""
        return self.definition.replace("time := NULL", "time_column := NULL").replace(
            "'time': time", "'time': time_column"
        )


@cache
def read_sql(name: str) -> str:
    return re.sub(r"--.*", "", files("sqlad.sql").joinpath(f"{name}.sql").read_text("utf-8"))


def create_macros(connection: duckdb.DuckDBPyConnection, temporary: bool) -> None:
    """They are parsed once in a process, since that is half of the cost of each new connection."""
    with _lock:  # Threads share the statements.
        if temporary not in _parsed:
            start = f"CREATE OR REPLACE {'TEMP ' if temporary else ''}MACRO "
            text = "".join(start + (macro.definition if temporary else macro.stored) for macro in macros())
            _parsed[temporary] = connection.extract_statements(text)
        for statement in _parsed[temporary]:
            connection.execute(statement)


def drop_macros(database: str) -> str:
    """`database` is quoted."""
    return "".join(
        f"DROP MACRO {'TABLE ' if macro.is_table else ''}IF EXISTS {database}.main.{macro.name};" for macro in macros()
    )


@cache
def macros() -> list[Macro]:
    return [_expand(text) for family in _FAMILIES for text in read_sql(family).split(_START)[1:]]


def as_udf_row(alias: str) -> str:
    return _around("row", alias)


def _around(part: str, written: str) -> str:
    return Template(read_sql(f"parts/{part}")).substitute(written=written).strip()


def _passes(asked: re.Match[str]) -> str:
    """A table with incidents is counted twice. Unless it is another than the source, any pass can serve for that."""
    is_ahead = asked[1] == "ahead"
    more = 0 if is_ahead else int(asked[1] or 0)
    # A stored model without periods reads the source only to judge it, so that may be a stream.
    is_read = "true" if more else "$learns" if asked.string.startswith(("laff", "dlof")) else "$learns OR $timed"
    learning, either = ("['training']", "training", "$learns"), ("['training', 'source']", "source", is_read)
    kinds = [learning, learning if "train_on :=" in asked.string else either]
    kinds += [("['source']", "source", "true")] * more + [("['source']", "source", is_read)] * is_ahead
    scans = "".join(
        Template(read_sql("parts/scan")).safe_substitute(
            number=at + 1, before=f"_sqlad_pass_{at}", kinds=serves, rows=f"${rows}", may_run=may_run
        )
        for at, (serves, rows, may_run) in enumerate(kinds, 1)
    )
    ready = f"_sqlad_ready AS MATERIALIZED (SELECT job FROM _sqlad_pass_{len(kinds) + 1})"
    return read_sql("parts/passes").replace("$scans", scans + ready)


def _expand(text: str) -> Macro:
    text = text.replace("$dlof_options", read_sql("parts/dlof_options").strip())
    signature = _SIGNATURE.match(text)
    assert signature
    name, parameters, is_table = signature.groups()
    options = re.findall(r"(\w+) :=", parameters)
    text = re.sub(r"\$passes(?:\((\w+)\))?", _passes, text.replace("$store", read_sql("parts/store")))
    for part in ("database", "lots", "wait", "model", "record"):
        text = text.replace(f"${part}", read_sql(f"parts/{part}"))
    definition = Template(text).substitute(
        function=name,
        options=(given := "{" + ", ".join(f"'{option}': {_WRITTEN.get(option, option)}" for option in options) + "}"),
        called=_WITH_A_MODEL if "model" in options else given,
        tables="if(model::VARCHAR IS NULL, tables, [])" if "model" in options else "tables",
        source=_around("table", "source"),
        row=as_udf_row("_sqlad_row"),
        given=as_udf_row("record"),
        training=_around(
            "table", "coalesce(train_on::VARCHAR, source::VARCHAR)" if "train_on" in options else "source"
        ),
        target="column_name" if "column_name" in parameters else "NULL",
        timed="system.main._sqlad_is_timed({'model': model}, epoch_us(now()))" if "model" in options else "true",
        learns="model IS NULL" if "model" in options else "true",
    )
    return Macro(name, bool(is_table), definition)
