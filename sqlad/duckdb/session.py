"""Run the pipeline's work on a connection of our own: the Python API's private DuckDB, or a cursor."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from string import Template
from uuid import uuid4

import duckdb
import pyarrow as pa

from sqlad.columns.layouts import as_batch
from sqlad.duckdb.macros import as_udf_row, read_sql
from sqlad.duckdb.udf import Udf, create
from sqlad.errors import InputError
from sqlad.pipeline.passes import ROWS_WORTH_THREADS, Draw, Result, Sample, Scan, Tallies, Work, run
from sqlad.text.sql import identifier
from sqlad.threads import Step, checkpoint


def discreetly(name: str, error: duckdb.Error) -> str:
    """Why a table cannot be read. An error about a value would quote it, and it may be of an excluded column."""
    is_about_names = isinstance(error, duckdb.CatalogException | duckdb.BinderException | duckdb.IOException)
    why = str(error).splitlines()[0].rstrip(".!") if is_about_names else type(error).__name__
    return f"{name} cannot be read ({why}); query it alone to see more."


def _in_default_layout(rows: pa.Table) -> pa.Table:
    columns = [column.combine_chunks() for column in rows.columns]
    return pa.Table.from_batches([as_batch(pa.StructArray.from_arrays(columns, rows.column_names))])


class Reader:
    """Runs the pipeline's work and queries on a connection."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def query(self, sql: str, *parameters: object) -> pa.Table:
        checkpoint()
        try:
            rows = self.connection.sql(sql, params=parameters or None)
            return pa.table({}) if rows is None else _in_default_layout(rows.to_arrow_table())
        except duckdb.InterruptException:
            raise
        except duckdb.Error as error:
            raise InputError(discreetly("A table", error)) from error

    def run(self, work: Work[Result], relation: str, fields: Sequence[str], rows: int, in_step: bool = False) -> Result:
        """On the `fields` of a relation that has about so many `rows`. If `in_step`, the caller is a `Step` already."""
        is_large = rows >= ROWS_WORTH_THREADS
        feed = self._feed if is_large else self._fetch
        ((threads,),) = self.connection.execute("SELECT current_setting('threads')").fetchall()

        def draw(asked: Draw) -> Sample:
            sample = Sample(asked.rows)
            lots = Template(read_sql("parts/lots")).substitute(training=_selection(relation, fields))
            begun = f"SELECT {asked.seed}::BIGINT AS salt, {asked.rows} AS sample_rows"
            feed(
                f"(WITH _sqlad_pass_0 AS ({begun}) {lots})", lambda batch, lot: sample.add(batch, lot.to_numpy()), "lot"
            )
            return sample

        def scan(asked: Scan) -> object:
            tallies = Tallies(asked.new, asked.as_read)
            wanted = [name for name in fields if asked.columns is None or name.lower() in asked.columns]
            feed(f"{_selection(relation, wanted)} _sqlad_row", tallies.add)
            return tallies.total()

        if in_step and is_large:
            return run(work, draw, scan)
        step = Step(lambda: run(work, draw, scan), threads if is_large else 1)
        try:
            step.wait(None)
        except KeyboardInterrupt:
            step.abandon()
            self.connection.interrupt()
            raise
        return step.outcome.result()

    def _fetch(self, rows: str, add: Callable[..., None], *more: str) -> None:
        """For a few rows, which would not repay a UDF."""
        selected = ", ".join([as_udf_row("_sqlad_row"), *more])
        for given, *others in (
            each.columns for each in self.connection.sql(f"SELECT {selected} FROM {rows}").to_arrow_table().to_batches()
        ):
            if len(given):
                add(as_batch(given), *others)

    def _feed(self, rows: str, add: Callable[..., None], *more: str) -> None:
        """Through a UDF, so that DuckDB's threads share the work."""
        failures: list[Exception] = []

        def feed(given: pa.ChunkedArray, *others: pa.ChunkedArray) -> pa.Array:
            try:
                add(as_batch(given.chunk(0) if given.num_chunks == 1 else given.combine_chunks()), *others)
            except Exception as error:
                failures.append(error)
                raise
            return pa.nulls(len(given), pa.int32())

        feed.__name__ = uuid4().hex
        create(self.connection, Udf(feed, pa.int32()), feed)
        arguments = ", ".join([as_udf_row("_sqlad_row"), *more])
        try:
            self.connection.execute(f"SELECT sum(_sqlad_{feed.__name__}({arguments})) FROM {rows}").fetchall()
        except duckdb.Error as error:
            raise next(iter(failures), error) from None  # DuckDB would give only its text, behind a prefix.
        finally:
            self.connection.remove_function(f"_sqlad_{feed.__name__}")


class Session(Reader):
    """A private DuckDB in memory."""

    def __init__(self, folder: Path | None = None) -> None:
        """What does not fit in memory goes to a new folder in `folder`, by default the one for temporary files."""
        self.scratch = Path(tempfile.mkdtemp(prefix="sqlad-", dir=folder))
        weakref.finalize(self, shutil.rmtree, self.scratch, ignore_errors=True)
        super().__init__(duckdb.connect(config={"temp_directory": str(self.scratch / "spill")}))
        self.connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")


def _selection(relation: str, fields: Sequence[str]) -> str:
    return f"(SELECT {', '.join(map(identifier, fields))} FROM {relation})"
