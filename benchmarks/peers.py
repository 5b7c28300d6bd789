"""sqlad beside a forest per column, OutlierTree and PyOD's IForest, KNN and ECOD, on the same tables in one run.

python benchmarks/peers.py DATA
python benchmarks/peers.py DATA --tables beers flights --peers OutlierTree ECOD --max-rows 2000
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import CELL, HELD_OUT, accuracy, add_subset, audit, command_line, corrupt, held_out, print_table, read
from detectors import PEERS

SHARE = 0.02
MIXES = {"swaps": ["uniform", "frequency"], "typos, gaps": ["typo", "gap"]}
FLIGHTS = ["carrier", "origin", "dest", "time_hour", "air_time", "distance"]
Version = tuple[str, pd.DataFrame, pd.DataFrame | None]


def versions(data: Path, name: str, rows: int) -> Iterator[Version]:
    """The kind of errors, the table, and its wrong cells. The untouched table comes first, and has none."""
    if name == "hospital":
        clean, dirty = (read(data, f"dirty/hospital/{part}", rows) for part in ("clean", "dirty"))
        wrong_rows, places = np.nonzero(clean != dirty)
        yield "none", clean, None
        yield "its own", dirty, pd.DataFrame({"row": wrong_rows, "column": clean.columns[places]})
    elif name == "flights":
        clean = read(data, "tables/flights", rows)[FLIGHTS].dropna(ignore_index=True)
        yield "none", clean, None
        yield "swaps", *corrupt(clean, ["dest", "air_time", "distance"], ["frequency"], SHARE)
    else:
        clean, columns = held_out(data, name, rows)
        yield "none", clean, None
        for mix, kinds in MIXES.items():
            yield mix, *corrupt(clean, columns, kinds, SHARE)


def f1(found: pd.DataFrame, errors: pd.DataFrame, keys: list[str]) -> str:
    """At the detector's own cut-off, and in brackets at the best one, which only labels could find."""
    wrong = pd.MultiIndex.from_frame(errors[keys].drop_duplicates())
    found = found.assign(hit=pd.MultiIndex.from_frame(found[keys]).isin(wrong), variant=found.get("variant", ""))
    found = found.sort_values("score", ascending=False).drop_duplicates([*keys, "variant"])
    best = max((best_f1(ranked, len(wrong)) for _, ranked in found.groupby("variant")), default=0)
    if "flagged" not in found:
        return f"({best:.2f})"
    own = accuracy((found.hit & found.flagged).sum(), found.flagged.sum(), len(wrong))["F1"]
    return f"{own:.2f} ({best:.2f})"


def best_f1(ranked: pd.DataFrame, errors: int) -> float:
    """A cut-off cannot part equal scores."""
    by_cut_off = 2 * ranked.hit.cumsum() / (np.arange(1, len(ranked) + 1) + errors)
    return by_cut_off[~ranked.score.duplicated(keep="last")].max()


def main() -> None:
    parser = command_line(__doc__)
    add_subset(parser, "--tables", [*HELD_OUT, "hospital", "flights"])
    add_subset(parser, "--peers", PEERS)
    parser.add_argument("--max-rows", type=int, default=10_000, help="larger tables are cut to this size")
    options = parser.parse_args()
    detectors = {"sqlad": lambda frame: audit(frame).assign(flagged=True)}
    detectors |= {name: PEERS[name] for name in options.peers}
    by_row, by_cell, untouched = [], [], []
    for table in options.tables:
        for mix, frame, errors in versions(options.data, table, options.max_rows):
            results = {name: detect(frame) for name, detect in detectors.items()}
            if errors is None:
                counts = {
                    name: found.row[found.flagged].nunique() for name, found in results.items() if "flagged" in found
                }
                untouched.append({"table": table, "rows": len(frame), **counts})
                continue
            case = {"table": table, "errors": mix}
            by_row.append(case | {name: f1(found, errors, ["row"]) for name, found in results.items()})
            by_cell.append(
                case | {name: f1(found, errors, CELL) for name, found in results.items() if "column" in found}
            )
    print_table("Rows flagged in the untouched tables", untouched)
    print_table("F1 over rows: at the detector's own cut-off (and at the best one)", by_row, labels=2)
    print_table("F1 over cells", by_cell, labels=2)


if __name__ == "__main__":
    main()
