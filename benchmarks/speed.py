"""Side-by-side speed ratios, through SQL. Run it on a quiet machine.

python benchmarks/speed.py DATA
python benchmarks/speed.py DATA --only check latency --max-rows 20000 --runs 1
"""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from common import add_subset, command_line, print_table, read, stopwatch, store

import sqlad

CENSUS, FLIGHTS = "categorical/census", "tables/flights"
FLIGHT_NUMBERS = [
    "month", "day", "dep_time", "sched_dep_time", "dep_delay", "arr_time", "sched_arr_time", "arr_delay", "air_time",
    "distance",
]  # fmt: skip
TRAIN = "CALL laff_train('timed')"
CHECK = "SELECT sum(laff_check(each_row).score) FROM timed each_row"
SCORE = "SELECT sum(dlof_score) FROM dlof_scores('timed')"
AUDIT = "SELECT count(reason) FROM sqlad_explanations('timed')"
ROW_GROUP = 122_880
Line = dict[str, object]


class Timing(NamedTuple):
    name: str
    seconds: float


@dataclass(frozen=True)
class Bench:
    con: duckdb.DuckDBPyConnection
    data: Path
    max_rows: int | None
    runs: int
    clock: Callable[[], float]

    def load(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        """Also as the table `timed`. With `columns`, as complete rows of numbers."""
        frame = read(self.data, name, self.max_rows)
        frame = frame[columns].dropna().astype(float) if columns else frame
        store(self.con, "timed", frame)
        return frame

    def once(self, job: Callable[[], object]) -> float:
        """For the peers that take tens of seconds."""
        with warnings.catch_warnings(action="ignore"):
            return stopwatch(job, self.clock)

    def median(self, job: Callable[[], object], runs: int | None = None) -> float:
        """After one run that is not timed, which loads the kernels and the model."""
        job()
        return float(np.median([stopwatch(job, self.clock) for _ in range(runs or self.runs)]))

    def query(self, sql: str, runs: int | None = None) -> float:
        return self.median(lambda: self.con.execute(sql).fetchall(), runs)


def faster(task: str, ours: float, other: Timing) -> Line:
    return _line(task, ours, other, f"{other.seconds / ours:.1f} times as fast")


def _line(task: str, ours: float, other: Timing, ratio: str) -> Line:
    return {"task": task, "beside": other.name, "sqlad, s": ours, "other, s": other.seconds, "ratio": ratio}


def train(bench: Bench) -> Iterator[Line]:
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.estimators import HillClimbSearch

        search = HillClimbSearch(bench.load(CENSUS).astype("category"))
    climb = bench.once(partial(search.estimate, "bic-d", show_progress=False))
    yield faster("`laff_train`, census", bench.query(TRAIN), Timing("one pgmpy hill climb", climb))


def check(bench: Bench) -> Iterator[Line]:
    bench.load(CENSUS)
    bench.con.execute(TRAIN)
    bench.con.create_function(
        "idle", lambda rows: pa.nulls(len(rows), pa.float64()), None, "DOUBLE", type="arrow", null_handling="special"
    )
    ours, idle = bench.query(CHECK), bench.query("SELECT sum(idle(each_row)) FROM timed each_row")
    other = Timing("an idle Arrow UDF", idle)
    yield _line("`laff_check`, census", ours, other, f"{ours / idle:.1f} times as long")


def dlof(bench: Bench) -> Iterator[Line]:
    from sklearn.ensemble import IsolationForest
    from sklearn.neighbors import LocalOutlierFactor
    from sklearn.preprocessing import scale

    points, task = scale(bench.load(FLIGHTS, FLIGHT_NUMBERS)), "`dlof_scores`, ten numbers of flights"
    ours, forest = bench.query(SCORE), IsolationForest(n_jobs=-1)
    yield faster(task, ours, Timing("Isolation Forest", bench.median(lambda: forest.fit(points).score_samples(points))))
    yield faster(task, ours, Timing("LOF", bench.once(partial(LocalOutlierFactor(n_jobs=-1).fit, points))))


def audit(bench: Bench) -> Iterator[Line]:
    from detectors import prepared
    from outliertree import OutlierTree

    frame = prepared(bench.load(FLIGHTS))
    tree = bench.once(partial(OutlierTree().fit, frame, outliers_print=None, return_outliers=True))
    yield faster("`sqlad_explanations`, flights", bench.query(AUDIT), Timing("OutlierTree", tree))


def threads(bench: Bench) -> Iterator[Line]:
    """DuckDB gives a thread whole row groups, so each table's rows are repeated to fill four of them."""
    rows = bench.max_rows or 4 * ROW_GROUP
    for function, sql, name, columns in (
        ("laff_train", TRAIN, CENSUS, None),
        ("laff_check", CHECK, CENSUS, None),
        ("dlof_scores", SCORE, FLIGHTS, FLIGHT_NUMBERS),
        ("sqlad_explanations", AUDIT, FLIGHTS, None),
    ):
        frame = bench.load(name, columns)
        store(bench.con, "timed", frame.iloc[np.arange(rows) % len(frame)])
        seconds = {}
        for count in (1, 2):
            bench.con.execute(f"SET threads = {count}")
            seconds[count] = bench.query(sql)
        task = f"`{function}`, {rows:,} rows of {Path(name).name}, two threads"
        yield faster(task, seconds[2], Timing("one thread", seconds[1]))
    bench.con.execute("RESET threads")


def latency(bench: Bench) -> Iterator[Line]:
    """A whole statement for each row, as a form would send it: parsed, planned and fetched."""
    for name, columns in ("categorical/bank", 11), (CENSUS, 34):
        rows = iter(bench.load(name)[:201].to_dict("records"))
        bench.con.execute(TRAIN)
        seconds = bench.median(
            lambda rows=rows: bench.con.execute("SELECT laff_check(?, 'timed')", [next(rows)]).fetchall(), 200
        )
        task = f"`laff_check`, one row of {Path(name).name} ({columns} columns)"
        yield {"task": task, "sqlad, s": f"{seconds:.4f}"}


COMPARISONS = {each.__name__: each for each in (train, check, dlof, audit, threads, latency)}


def main() -> None:
    parser = command_line(__doc__)
    add_subset(parser, "--only", COMPARISONS)
    parser.add_argument("--max-rows", type=int, help="larger tables are cut to this size; at least 201")
    parser.add_argument("--runs", type=int, default=3, help="how many runs to take the median of")
    parser.add_argument("--cpu", action="store_true", help="CPU time in place of the clock, for a busy machine")
    options = parser.parse_args()
    clock, lines = time.process_time if options.cpu else time.perf_counter, []
    for name in options.only:
        with sqlad.connect() as con:
            lines += COMPARISONS[name](Bench(con, options.data, options.max_rows, options.runs, clock))
    print_table("Side by side" + ", CPU time" * options.cpu, lines, labels=2)


if __name__ == "__main__":
    main()
