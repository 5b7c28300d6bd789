"""Move models between the audit's catalog in memory and a DuckDB file."""

import re
from pathlib import Path

import duckdb
import pyarrow as pa

import sqlad
from sqlad.columns.spelling import identifier
from sqlad.engine.database import current_database
from sqlad.errors import InputError

# The file may be anyone's, so whatever its `sqlad.models` turns out to be can reach nothing else.
_CLOSED_OFF = {"enable_external_access": False}


def load_models(connection: duckdb.DuckDBPyConnection, path: Path) -> None:
    try:
        with duckdb.connect(str(path.absolute()), read_only=True, config=dict(_CLOSED_OFF)) as kept:
            models = kept.sql(f"FROM {_catalog(kept)}").to_arrow_table()
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        raise InputError(f"{path} holds no models; make one with --save-model.") from error
    connection.register("sqlad_kept", models)
    connection.execute("INSERT INTO sqlad.models BY NAME FROM sqlad_kept")


def named_after(table: str) -> str:
    """A model's name cannot end as a version's does.

    >>> named_after("orders@2")
    'orders_2'
    """
    return re.sub(r"@(?=\d+\Z)", "_", table).strip() or "table"


def stored_model(connection: duckdb.DuckDBPyConnection, wanted: str, is_alone: bool) -> str:
    """The model named after the table. A table that is audited alone also takes the only model that there is."""
    names = [name for (name,) in connection.execute("SELECT DISTINCT name FROM sqlad.models ORDER BY 1").fetchall()]
    if wanted.lower() in map(str.lower, names):
        return wanted
    if len(names) == 1 and is_alone:
        return names[0]
    known = f"pass --model-name with one of {', '.join(names)}, or --table" if names else "make one with --save-model"
    raise InputError(f"The model file has no model named {wanted!r}; {known}.")


def save_models(models: pa.Table, path: Path) -> list[str]:
    """Add each as the next version of its name, all or none. Gives 'name@version' for each."""
    with sqlad.connect(str(path.absolute())) as kept:
        catalog = _catalog(kept)
        kept.register("sqlad_new", models)
        same = f"FROM {catalog} old WHERE lower(old.name) = lower(new.name)"
        saved = kept.execute(
            f"""INSERT INTO {catalog} BY NAME
            SELECT * REPLACE (coalesce((SELECT max(name) {same}), name) AS name,
                              coalesce((SELECT max(version) {same}), 0) + 1 AS version)
            FROM sqlad_new new RETURNING name || '@' || version"""
        ).fetchall()
    return [name for (name,) in saved]


def _catalog(connection: duckdb.DuckDBPyConnection) -> str:
    """With the database's name, since that may be sqlad too."""
    return f"{identifier(current_database(connection))}.sqlad.models"
