"""How long `sqlad audit` takes on a CSV of 1,000 rows: on its first run, and beyond importing its libraries.

Usage: python benchmarks/startup.py [--runs N]
"""

import argparse
import os
import resource
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS = 1_000


def timed(arguments: list[str], environment: dict[str, str]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time."""
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        sys.exit(done.stderr)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7, help="how many runs to take the median of")
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "orders.csv"
        runpy.run_path(str(Path(__file__).parents[1] / "examples" / "orders.py"))["write_orders"](table, ROWS)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder) / "kernels")}
        audit, imports = ["-m", "sqlad.cli", "audit", str(table)], ["-c", "import duckdb, pyarrow, numba"]
        first = timed(audit, environment)
        # In turns, so that a busy moment weighs on both.
        pairs = [(timed(audit, environment), timed(imports, environment)) for _ in range(runs)]
    later, floor = ([statistics.median(each) for each in zip(*side, strict=True)] for side in zip(*pairs, strict=True))
    print(f"{'seconds':<36}{'clock':>7}{'CPU':>7}")
    for label, (clock, cpu) in {
        "first run": first,
        "later runs": later,
        "importing DuckDB, pyarrow and Numba": floor,
        "difference": [audit - imports for audit, imports in zip(later, floor, strict=True)],
    }.items():
        print(f"{label:<36}{clock:7.2f}{cpu:7.2f}")


if __name__ == "__main__":
    main()
