"""One call of a table function, from its first pass to its last. sql/parts/passes.sql drives it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import pyarrow as pa

from sqlad.duckdb.database import Database
from sqlad.duckdb.udf import grouped
from sqlad.errors import SqladError
from sqlad.pipeline.passes import ROWS_WORTH_THREADS, Draw, Sample, Scan, Tallies, Work
from sqlad.threads import Step


class Job:
    """A piece of the pipeline's work, which goes on by a step after each pass that it has asked for."""

    def __init__(self, work: Work[Any]) -> None:
        self.result: Any = None
        """What the work returned, for the function's own UDFs."""
        self.step: Step[None] | None = None
        self._work, self._is_large = work, False
        self._resume(None)

    @property
    def wants(self) -> str | None:
        """The next pass, as the macros name it."""
        if isinstance(self.asked, Scan):
            return "training" if self.asked.of_training else "source"
        return self.asked and "sample"

    def advance(self, threads: int) -> Step[None]:
        """After the pass."""
        self._is_large |= self.sample.offered >= ROWS_WORTH_THREADS
        self.step = Step(self._answer, threads if self._is_large else 1)
        return self.step

    def _answer(self) -> None:
        self._resume(self.sample if isinstance(self.asked, Draw) else self.tallies.total())

    def _resume(self, answer: object) -> None:
        self.asked: Draw | Scan | None = None
        self.sample = Sample(0)
        try:
            self.asked = self._work.send(answer)
        except StopIteration as done:
            self.result = done.value
        if isinstance(self.asked, Draw):
            self.sample = Sample(self.asked.rows)
        elif self.asked:
            self.tallies = Tallies(self.asked.new, self.asked.as_read)


class Jobs:
    """DuckDB tells no UDF that a query is over, so each new job frees those whose queries have ended."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._jobs: dict[int, tuple[Job, int, int]] = {}
        self._numbers = count(1)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._jobs)

    @contextmanager
    def using(self, number: int) -> Iterator[Job]:
        """A failure ends the query, so it frees the job at once."""
        if not (held := self._jobs.get(number)):
            raise SqladError("The work of this query is no longer held; run it again.")
        try:
            yield held[0]
        except BaseException:
            self.free(number)
            raise

    def apply(
        self, rows: pa.ChunkedArray, numbers: pa.ChunkedArray, action: Callable[[Job, pa.RecordBatch], pa.Array | None]
    ) -> pa.Array:
        """The body of a UDF that takes rows and their job. An action that returns nothing gives NULL integers."""

        def act(batch: pa.RecordBatch, number: int) -> pa.Array:
            with self.using(number) as job:
                result = action(job, batch)
            return pa.nulls(len(batch), pa.int32()) if result is None else result

        return grouped(rows, [numbers], act)

    def conclude(self, numbers: pa.ChunkedArray) -> list[Any]:
        """The results of jobs that nothing else needs."""
        results = []
        for number in numbers.to_pylist():
            with self.using(number) as job:
                results.append(job.result)
            self.free(number)
        return results

    def add(self, job: Job, connection: int, query: int) -> int:
        with self._lock:
            owners = {number: held[1:] for number, held in self._jobs.items()}
        others = {owner for owner, _ in owners.values()} - {connection}
        busy = self._database.busy_connections() - {connection} if others else set()
        for number, owner in owners.items():
            if owner != (connection, query) and owner[0] not in busy:
                self.free(number)
        with self._lock:
            number = next(self._numbers)
            self._jobs[number] = job, connection, query
        return number

    def free(self, number: int) -> None:
        with self._lock:
            held = self._jobs.pop(number, None)
        if held and held[0].step:
            held[0].step.abandon()
