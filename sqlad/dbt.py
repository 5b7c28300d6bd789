"""The dbt-duckdb plugin. `python -m sqlad.dbt` prints the folder of the dbt package that goes with it."""

from functools import cache
from importlib.resources import files

from dbt.adapters.duckdb.plugins import BasePlugin
from dbt.adapters.events.logging import AdapterLogger
from duckdb import DuckDBPyConnection
from numba.core import event

import sqlad
from sqlad.duckdb.macros import create_macros


class Plugin(BasePlugin):
    def initialize(self, plugin_config: object) -> None:
        event.register("numba:compile", _CompileNotice())

    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        sqlad.register(conn, persist=True)

    def configure_cursor(self, cursor: DuckDBPyConnection) -> None:
        # Each of dbt's threads works on a cursor, and the stored macros that it sees do not take `time`.
        create_macros(cursor, temporary=True)


class _CompileNotice(event.Listener):
    """Numba tells of a kernel that it compiles, and not of one that it loads from its cache."""

    def on_start(self, event: event.Event) -> None:
        _say_compiling()

    def on_end(self, event: event.Event) -> None:
        pass


@cache
def _say_compiling() -> None:
    AdapterLogger("sqlad").info("compiling for this machine, which takes some seconds and is kept for later runs")


if __name__ == "__main__":
    print(files("sqlad.sql") / "dbt")
