"""What scaling.py times, and a timer that can give a task up."""

import multiprocessing
import resource
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from typing import Self

import duckdb
from common import stopwatch

import sqlad

# Each query reads all that the function computes, and hands little to Python.
QUERIES = {
    "laff_train": "CALL laff_train({source}, name := 'timed')",
    "laff_check": "SELECT max(hash(laff_check(each_row, 'model'))) FROM {source} each_row",
    "laff_predict": "SELECT max(hash(laff_predict(each_row, 'channel_0', 'model'))) FROM {source} each_row",
    "dlof_train": "CALL dlof_train({source}, name := 'timed')",
    "dlof_check": "SELECT max(hash(dlof_check(each_row, 'model'))) FROM {source} each_row",
    "dlof_scores": "SELECT sum(dlof_score), count(dlof_reason) FROM dlof_scores({source})",
    "dlof_types": "SELECT max(dlof_type) FROM dlof_types({source})",
    "sqlad_train": "CALL sqlad_train({source}, name := 'timed')",
    "sqlad_explanations": "SELECT count(reason) FROM sqlad_explanations({source})",
    "sqlad_explanations, model": "SELECT count(reason) FROM sqlad_explanations({source}, model := 'model')",
    "sqlad_anomalies": "SELECT count(sqlad_reason) FROM sqlad_anomalies({source})",
    "sqlad_summary": "SELECT count(reason) FROM sqlad_summary({source})",
    "sqlad_repaired": "SELECT max(hash(each_row)) FROM sqlad_repaired({source}) each_row",
    "sqlad_failures, model": "SELECT max(hash(line)) FROM sqlad_failures({source}, model := 'model') line",
    "sqlad_drift, model": "SELECT max(hash(line)) FROM sqlad_drift({source}, model := 'model') line",
    "sqlad_rules": "SELECT max(hash(line)) FROM sqlad_rules('model') line",
}
COMMANDS = ["sqlad audit", "sqlad sql"]
SQLAD = [sys.executable, "-m", "sqlad.cli"]
_WARM_UP_ROWS = 300


def command(task: str, source: str, setting: str = "") -> list[str]:
    """The task as a command line. `sqlad sql` runs the audit's query, and `sqlad audit` takes no setting."""
    if task == "sqlad audit":
        return [*SQLAD, "audit", source, "--quiet", "--format", "csv"]
    query = QUERIES["sqlad_explanations" if task == "sqlad sql" else task].format(source=f"'{source}'")
    return [*SQLAD, "sql", "-c", f"{setting}; {query}"]


def _serve(pipe: Connection, history: str, cpu: bool) -> None:
    """For each task, says when it starts and then how long it took. Loading kernels and the model is not timed."""
    con, has_model = sqlad.connect(), False
    con.execute("SET enable_progress_bar = false")
    con.execute(f"CREATE TABLE few_rows AS FROM '{history}' LIMIT {_WARM_UP_ROWS}")
    con.execute("CREATE VIEW few_cells AS SELECT COLUMNS('_0$') FROM few_rows")

    def run(task: str, source: str) -> float | str:
        query = QUERIES[task].format(source=source)
        try:
            return stopwatch(lambda: con.execute(query).fetchall(), time.process_time if cpu else time.perf_counter)
        except duckdb.InvalidInputException as error:
            print(f"{task} on {source}: {error}", file=sys.stderr)
            return "refused"

    while task := pipe.recv():
        needs_model = "'model'" in QUERIES[task]
        if needs_model and not has_model:
            con.execute(f"CALL sqlad_train('{history}', name := 'model')")
            has_model = True
        run(task, "few_rows" if needs_model else "few_cells")
        pipe.send(None)
        pipe.send(run(task, "'table.parquet'"))


def _children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Timer:
    """Times tasks on table.parquet. Queries run in a process of their own, which is killed at the cap."""

    def __init__(self, history: str, cap: float, cpu: bool) -> None:
        """`history` is the file that stored models learn from."""
        self._history, self._cap, self._cpu = history, cap, cpu
        self._worker: multiprocessing.Process | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def measure(self, task: str) -> float | str:
        return self._run_command(task) if task in COMMANDS else self._run_query(task)

    def _run_command(self, task: str) -> float | str:
        clock = _children_cpu_time if self._cpu else time.perf_counter
        started = clock()
        try:
            done = subprocess.run(command(task, "table.parquet"), stdout=subprocess.DEVNULL, timeout=self._cap)
        except subprocess.TimeoutExpired:
            return f"over {self._cap:g}"
        return clock() - started if done.returncode in (0, 1) else "refused"

    def _run_query(self, task: str) -> float | str:
        if not self._worker:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._worker = context.Process(target=_serve, args=(theirs, self._history, self._cpu))
            self._worker.start()
            theirs.close()
        self._pipe.send(task)
        for outcome, seconds in ("not ready in time", 2 * self._cap), (f"over {self._cap:g}", self._cap):
            if not self._pipe.poll(seconds):
                self._stop()
                return outcome
            result = self._pipe.recv()
        return result

    def _stop(self) -> None:
        if self._worker:
            self._worker.kill()
            self._worker.join()
            self._worker = None
