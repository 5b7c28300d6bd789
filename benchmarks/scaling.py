"""Every function on generated tables of every size and shape; dbt; peak memory; and how soon Ctrl-C stops a run.

python benchmarks/scaling.py time
python benchmarks/scaling.py time --rows 10000000 --shapes wide-many-dirty --tasks laff_check --cap 600
python benchmarks/scaling.py wide
python benchmarks/scaling.py dbt
python benchmarks/scaling.py memory --rows 100000000
python benchmarks/scaling.py interrupt --shapes wide-few-clean

Run it on a quiet machine. It needs no data: its tables go to a temporary folder, which TMPDIR moves.
The mode `dbt` needs the extra of that name.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, suppress
from pathlib import Path

import dbt_project
from common import add_subset, print_table
from generated import SHAPES, write
from tasks import COMMANDS, QUERIES, Timer, command

FEWEST_TRAINING_ROWS = 1_000
CELLS_PER_FILE = 50_000_000
SIZES = (1, 1_000, 1_000_000, 10_000_000)
EVERY_TASK = [*QUERIES, *COMMANDS]
MAIN_TASKS = ["laff_check", "dlof_scores", "sqlad_explanations", "sqlad_explanations, model"]
LONG_TASKS = ["sqlad_explanations", "sqlad_train", "dlof_scores", "sqlad audit"]
DEFAULT_GRID = [
    (1, "narrow-few-clean", EVERY_TASK),
    (1, "wide-few-clean", MAIN_TASKS),
    (1_000, "narrow-few-clean", EVERY_TASK),
    (1_000, "narrow-few-dirty", EVERY_TASK),
    (1_000, "narrow-many-clean", EVERY_TASK),
    (1_000, "wide-few-clean", MAIN_TASKS),
    (100_000, "wide-few-clean", MAIN_TASKS),
    (1_000_000, "narrow-few-clean", EVERY_TASK),
    (1_000_000, "narrow-few-dirty", MAIN_TASKS),
    (1_000_000, "narrow-many-clean", MAIN_TASKS),
    (10_000_000, "narrow-few-clean", MAIN_TASKS),
]
# Rows, and the seconds after which to press Ctrl-C: wide and many-valued tables spend longer in each step.
INTERRUPTIONS = {
    "narrow-few-clean": (10_000_000, [1.5, 3, 6]),
    "narrow-many-clean": (10_000_000, [1.5, 3, 6, 12]),
    "wide-few-clean": (1_000_000, [2, 5, 10, 20]),
    "wide-many-clean": (1_000_000, [2, 5, 10, 20]),
}


def grid(options: argparse.Namespace) -> list[tuple[int, str, list[str]]]:
    cells = DEFAULT_GRID
    if options.full or options.rows or options.shapes:
        cells = [(rows, shape, EVERY_TASK) for rows in options.rows or SIZES for shape in options.shapes or SHAPES]
    return [(rows, shape, options.tasks or tasks) for rows, shape, tasks in cells]


def write_tables(shape: str, rows: int) -> None:
    """table.parquet, and history.parquet for stored models to learn from: the same rows, unless they are too few."""
    print(f"{rows:,} rows, {shape}", file=sys.stderr)
    table, history = write(Path("table.parquet"), SHAPES[shape], rows), Path("history.parquet")
    history.unlink(missing_ok=True)
    if rows < FEWEST_TRAINING_ROWS:
        write(history, SHAPES[shape], FEWEST_TRAINING_ROWS)
    else:
        history.hardlink_to(table)


def time_grid(options: argparse.Namespace) -> None:
    seconds: dict[int, dict[str, dict[str, object]]] = {}
    for rows, shape, tasks in grid(options):
        write_tables(shape, rows)
        with Timer("history.parquet", options.cap, options.cpu) as timer:
            for task in tasks:
                seconds.setdefault(rows, {}).setdefault(task, {})[shape] = timer.measure(task)
    for rows, by_task in seconds.items():
        lines = [{"function": f"`{task}`", **by_shape} for task, by_shape in by_task.items()]
        print_table(f"Rows: {rows:,}; {'CPU ' * options.cpu}seconds", lines, digits=3 if rows < 10**6 else 2)


def time_dbt(options: argparse.Namespace) -> None:
    lines: dict[str, dict[str, object]] = {task: {"dbt runs": f"`{task}`"} for task in options.tasks}
    dbt_project.set_up()
    for rows in options.rows:
        write_tables(options.shape, rows)
        dbt_project.load()
        for task, line in lines.items():
            line[f"{rows:,}"] = dbt_project.measure(task, options.cap)
    print_table(f"Seconds for a whole dbt command, by rows, {options.shape}", list(lines.values()), digits=1)


def write_data_set(shape: str, rows: int) -> str:
    per_file = CELLS_PER_FILE // SHAPES[shape].columns

    def write_part(first: int) -> None:
        write(Path(f"{shape}-{first:012}.parquet"), SHAPES[shape], min(per_file, rows - first), first)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(write_part, range(0, rows, per_file)))
    return f"{shape}-*.parquet"


def start(arguments: list[str]) -> subprocess.Popen:
    # A shell has its background jobs ignore SIGINT, which their children inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return subprocess.Popen(arguments, stdout=subprocess.DEVNULL)


def peak_memory(options: argparse.Namespace) -> None:
    source, lines = write_data_set(options.shape, options.rows), []
    for task in options.tasks:
        started = time.perf_counter()
        process = start(command(task, source, "SET memory_limit = '1GB'"))
        _, status, usage = os.wait4(process.pid, 0)
        lines.append({
            "function": f"`{task}`",
            "peak resident GB": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9,
            "seconds": time.perf_counter() - started,
            "exit status": os.waitstatus_to_exitcode(status),
        })  # fmt: skip
    print_table(f"Memory on {options.rows:,} rows of Parquet, {options.shape}", lines)


def seconds_to_stop(arguments: list[str], delay: float, cap: float) -> float | str:
    with start(arguments) as process:
        with suppress(subprocess.TimeoutExpired):
            return "had ended" if process.wait(delay) in (0, 1) else "had failed"
        sent = time.perf_counter()
        process.send_signal(signal.SIGINT)
        try:
            process.wait(cap)
        except subprocess.TimeoutExpired:
            process.kill()
            return f"over {cap:g}"
        return time.perf_counter() - sent


def interrupt(options: argparse.Namespace) -> None:
    for shape in options.shapes:
        rows, delays = INTERRUPTIONS[shape]
        rows, delays = options.rows or rows, options.after or delays
        source, lines = write_data_set(shape, rows), []
        for task in options.tasks:
            stops = {f"after {at:g} s": seconds_to_stop(command(task, source), at, options.cap) for at in delays}
            lines.append({"function": f"`{task}`", **stops})
        print_table(f"Seconds from Ctrl-C to exit, {rows:,} rows, {shape}", lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    modes = parser.add_subparsers(required=True)

    def add_mode(name: str, run: Callable[[argparse.Namespace], None], cap: float = 0) -> argparse.ArgumentParser:
        mode = modes.add_parser(name)
        mode.set_defaults(run=run)
        if cap:
            mode.add_argument("--cap", type=float, default=cap, help="seconds after which a run is given up")
        return mode

    timing, wide = add_mode("time", time_grid, cap=30), add_mode("wide", time_grid, cap=120)
    for mode in timing, wide:
        mode.add_argument("--rows", nargs="+", type=int)
        mode.add_argument("--shapes", nargs="+", choices=SHAPES)
        mode.add_argument("--tasks", nargs="+", choices=EVERY_TASK)
        mode.add_argument("--cpu", action="store_true", help="CPU time in place of the clock, for a busy machine")
    timing.add_argument("--full", action="store_true", help="every size, shape and task, which takes hours")
    wide.set_defaults(full=False, rows=[1_000_000], shapes=["wide-few-clean"], tasks=MAIN_TASKS)

    dbt, memory = add_mode("dbt", time_dbt, cap=120), add_mode("memory", peak_memory)
    for mode in dbt, memory:
        mode.add_argument("--shape", choices=SHAPES, default="narrow-few-clean")
    dbt.add_argument("--rows", nargs="+", type=int, default=SIZES)
    add_subset(dbt, "--tasks", dbt_project.DBT_TASKS)
    memory.add_argument("--rows", type=int, default=100_000_000)
    memory.add_argument("--tasks", nargs="+", choices=LONG_TASKS, default=["sqlad_explanations"])

    stopping = add_mode("interrupt", interrupt, cap=30)
    stopping.add_argument("--rows", type=int)
    stopping.add_argument("--after", nargs="+", type=float, help="seconds from start to Ctrl-C")
    add_subset(stopping, "--shapes", INTERRUPTIONS)
    add_subset(stopping, "--tasks", LONG_TASKS)

    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        options.run(options)


if __name__ == "__main__":
    main()
