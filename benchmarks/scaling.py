"""Every function on generated tables of every size and shape; peak memory; and how soon Ctrl-C stops a run.

python benchmarks/scaling.py time
python benchmarks/scaling.py time --rows 10000000 --shapes wide-many-dirty --tasks laff_check --cap 600
python benchmarks/scaling.py memory --rows 100000000
python benchmarks/scaling.py interrupt

Run it on a quiet machine. It needs no data: its tables go to a temporary folder, which TMPDIR moves.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

from common import add_subset, print_table
from generated import SHAPES, write
from tasks import COMMANDS, QUERIES, Timer, command

FEWEST_TRAINING_ROWS = 1_000
ROWS_PER_FILE = 5_000_000
SIZES = (1, 1_000, 1_000_000, 10_000_000)
EVERY_TASK = [*QUERIES, *COMMANDS]
MAIN_TASKS = ["laff_check", "dlof_scores", "sqlad_explanations", "sqlad_explanations, model"]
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


def grid(options: argparse.Namespace) -> list[tuple[int, str, list[str]]]:
    cells = DEFAULT_GRID
    if options.full or options.rows or options.shapes:
        cells = [(rows, shape, EVERY_TASK) for rows in options.rows or SIZES for shape in options.shapes or SHAPES]
    return [(rows, shape, options.tasks or tasks) for rows, shape, tasks in cells]


def time_grid(options: argparse.Namespace) -> None:
    seconds: dict[int, dict[str, dict[str, object]]] = {}
    for rows, shape, tasks in grid(options):
        print(f"{rows:,} rows, {shape}", file=sys.stderr)
        write(Path("table.parquet"), SHAPES[shape], rows)
        history = "table.parquet"
        if rows < FEWEST_TRAINING_ROWS:
            history = str(write(Path("history.parquet"), SHAPES[shape], FEWEST_TRAINING_ROWS))
        with Timer(history, options.cap, options.cpu) as timer:
            for task in tasks:
                seconds.setdefault(rows, {}).setdefault(task, {})[shape] = timer.measure(task)
    for rows, by_task in seconds.items():
        lines = [{"function": f"`{task}`", **by_shape} for task, by_shape in by_task.items()]
        print_table(f"Rows: {rows:,}; {'CPU ' * options.cpu}seconds", lines, digits=3 if rows < 10**6 else 2)


def write_data_set(shape: str, rows: int) -> str:
    def write_part(first: int) -> None:
        write(Path(f"part-{first:012}.parquet"), SHAPES[shape], min(ROWS_PER_FILE, rows - first), first)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(write_part, range(0, rows, ROWS_PER_FILE)))
    return "part-*.parquet"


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
        time.sleep(delay)
        if process.poll() is not None:
            return "had ended"
        sent = time.perf_counter()
        process.send_signal(signal.SIGINT)
        try:
            process.wait(cap)
        except subprocess.TimeoutExpired:
            process.kill()
            return f"over {cap:g}"
        return time.perf_counter() - sent


def interrupt(options: argparse.Namespace) -> None:
    source, lines = write_data_set(options.shape, options.rows), []
    for task in options.tasks:
        stops = {f"after {at:g} s": seconds_to_stop(command(task, source), at, options.cap) for at in options.after}
        lines.append({"function": f"`{task}`", **stops})
    print_table(f"Seconds from Ctrl-C to exit, {options.rows:,} rows, {options.shape}", lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    modes = parser.add_subparsers(required=True)
    timing, memory, stopping = (modes.add_parser(name) for name in ("time", "memory", "interrupt"))
    timing.add_argument("--rows", nargs="+", type=int)
    timing.add_argument("--shapes", nargs="+", choices=SHAPES)
    timing.add_argument("--tasks", nargs="+", choices=EVERY_TASK)
    timing.add_argument("--full", action="store_true", help="every size, shape and task, which takes hours")
    timing.add_argument("--cpu", action="store_true", help="CPU time in place of the clock, for a busy machine")
    timing.set_defaults(run=time_grid)
    for mode in timing, stopping:
        mode.add_argument("--cap", type=float, default=30, help="seconds after which a run is given up")
    for mode, run, rows in (memory, peak_memory, 100_000_000), (stopping, interrupt, 10_000_000):
        mode.add_argument("--rows", type=int, default=rows)
        mode.add_argument("--shape", choices=SHAPES, default="narrow-few-clean")
        add_subset(mode, "--tasks", ["sqlad_explanations", "sqlad_train", "dlof_scores", "sqlad audit"])
        mode.set_defaults(run=run)
    memory.set_defaults(tasks=["sqlad_explanations"])
    stopping.add_argument("--after", nargs="+", type=float, default=[1.5, 3, 6], help="seconds from start to Ctrl-C")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        options.run(options)


if __name__ == "__main__":
    main()
