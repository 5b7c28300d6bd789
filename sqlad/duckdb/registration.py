"""Add sqlad to a connection, reach its stored models from Python, and take it out of a database."""

import threading
import time
from functools import partial
from typing import TYPE_CHECKING, Any

import duckdb

from sqlad.duckdb.database import own_cursor
from sqlad.duckdb.functions import UDFS
from sqlad.duckdb.instance import Instance
from sqlad.duckdb.macros import create_macros, drop_macros
from sqlad.duckdb.models import ModelCache
from sqlad.duckdb.udf import create
from sqlad.errors import ModelError, SqladError
from sqlad.export.network import as_pgmpy
from sqlad.findings.detector import Method
from sqlad.pipeline.model import Model
from sqlad.text.sql import identifier

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

_lock = threading.Lock()
_instances: list[Instance] = []
_callables: list[object] = []
"""DuckDB lets go of a UDF's callable with the connection that created it, though other connections still call it."""


def connect(*args: Any, persist: bool = True, **kwargs: Any) -> duckdb.DuckDBPyConnection:
    """`duckdb.connect`, then `register`."""
    connection = duckdb.connect(*args, **kwargs)
    try:
        register(connection, persist=persist)
    except BaseException:
        connection.close()
        raise
    return connection


def register(connection: duckdb.DuckDBPyConnection, persist: bool = True) -> None:
    """Add sqlad's functions to a connection. It is safe to repeat.

    A writable database also gets the macros, for its cursors, and the schema `sqlad`. With `persist=False`, nothing
    is written to it until a model is trained.
    """
    catalog = models_of(connection).catalog
    if not _sees_udfs(connection):
        raise SqladError(
            "The open transaction began before sqlad was added, and cannot see its functions; "
            "COMMIT it, then call sqlad.register again."
        )
    if persist and not catalog.is_read_only():
        with _lock, own_cursor(connection) as cursor:
            catalog.create()
            cursor.execute(f"USE {identifier(catalog.home)}.main; BEGIN")
            create_macros(cursor, temporary=False)
            cursor.execute("COMMIT")
    # These work after USE and on a read-only database, and they hide any macros of the same names in a file.
    create_macros(connection, temporary=True)


def unregister(connection: duckdb.DuckDBPyConnection) -> None:
    """Remove sqlad's macros from a connection and its database. The models stay, in the schema `sqlad`."""
    catalog = models_of(connection).catalog
    connection.execute(drop_macros("temp") + ("" if catalog.is_read_only() else drop_macros(identifier(catalog.home))))


def models_of(connection: duckdb.DuckDBPyConnection) -> ModelCache:
    # On a cursor, so that the caller's ROLLBACK undoes nothing, and before the caller's transaction takes its snapshot.
    with _lock, own_cursor(connection) as cursor:
        return _instance(cursor).adopt(connection)


def stored_models(connection: duckdb.DuckDBPyConnection, model: str) -> dict[Method, Model]:
    """What `model` names, for each method that it has."""
    return models_of(connection).named(model, list(Method), time.time_ns() // 1000)


def to_pgmpy(connection: duckdb.DuckDBPyConnection, model: str) -> "DiscreteBayesianNetwork":
    """The global Bayesian network of a stored model. It needs the extra `pgmpy`."""
    stored = stored_models(connection, model).get(Method.LAFF)
    if not stored or not stored.laff:
        raise ModelError(f"The model {model!r} has no network; train one on categorical columns with laff_train.")
    return as_pgmpy(stored.laff.networks, stored.columns)


def _sees_udfs(connection: duckdb.DuckDBPyConnection) -> bool:
    """Calling one would not do: a failed call aborts the transaction, and with it the user's work."""
    first, second = (connection.execute("SELECT system.main.current_transaction_id()").fetchall() for _ in range(2))
    listed = "FROM system.main.duckdb_functions() WHERE database_name = 'system' AND function_name = '_sqlad_instance'"
    return first != second or bool(connection.execute(listed).fetchall())


def _instance(cursor: duckdb.DuckDBPyConnection) -> Instance:
    """UDFs belong to the DuckDB instance, so one that returns a number tells whether it has been here before."""
    number = len(_instances)

    def token() -> int:
        return number

    try:
        # Calling it first would not do: where it is absent, DuckDB runs any macro of that name in the file.
        cursor.create_function("_sqlad_instance", token)
    except duckdb.CatalogException:
        return _instances[cursor.execute("SELECT _sqlad_instance()").fetchall()[0][0]]
    instance = Instance()
    _instances.append(instance)
    _callables.append(token)
    _callables.extend(create(cursor, udf, partial(udf.function, instance)) for udf in UDFS)
    return instance
