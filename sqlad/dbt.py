"""The dbt-duckdb plugin. `python -m sqlad.dbt` prints the folder of the dbt package that goes with it."""

from importlib.resources import files

from dbt.adapters.duckdb.plugins import BasePlugin
from duckdb import DuckDBPyConnection

import sqlad


class Plugin(BasePlugin):
    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        # Each of dbt's threads works on a cursor, which sees stored macros and not temporary ones.
        sqlad.register(conn, persist=True)


if __name__ == "__main__":
    print(files("sqlad.sql") / "dbt")
