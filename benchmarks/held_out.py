"""The audit on real tables with planted errors: accuracy, findings on the untouched tables, and calibration.

python benchmarks/held_out.py DATA
python benchmarks/held_out.py DATA --tables bank --max-rows 5000 --kinds typo --shares 0.01
"""

import argparse
from collections.abc import Iterator
from itertools import pairwise, product
from pathlib import Path

import pandas as pd
from common import (
    CELL,
    HELD_OUT,
    KINDS,
    accuracy,
    add_subset,
    among,
    audit,
    command_line,
    corrupt,
    held_out,
    percent,
    print_table,
    ratio,
)

SIZES = {
    "bank": (500, 5_000, 41_188),
    "census": (500, 5_000, 299_285),
    "cmc": (1_473,),
    "solar": (1_066,),
    "beers": (2_410,),
}
MIXED_FROM = 100_000
"""From this many rows, one run holds every kind of error, to save time."""
BANDS = (0, 0.5, 0.7, 0.9, 0.99, 1)


def outcomes(clean: pd.DataFrame, columns: list[str], options: argparse.Namespace) -> Iterator[pd.DataFrame]:
    """For each run, one row for each cell that is flagged or wrong. The untouched table has the share 0."""
    untouched = audit(clean)
    yield untouched.assign(share=0.0, flagged=True, wrong=False)
    mixes = {"mixed": options.kinds} if len(clean) >= MIXED_FROM else {kind: [kind] for kind in options.kinds}
    for (mix, kinds), share in product(mixes.items(), options.shares):
        dirty, errors = corrupt(clean, columns, kinds, share, options.seed)
        cells = audit(dirty).merge(errors, how="outer", on=CELL)
        wrong = cells.error.notna()
        yield cells.assign(
            errors=mix,
            share=share,
            flagged=cells.score.notna(),
            wrong=wrong,
            repaired=wrong & (cells.suggested == cells.right),
            set_apart=~wrong & among(cells, untouched),
            in_wrong_row=cells.row.isin(errors.row),
        )


def figures(cells: pd.DataFrame) -> dict[str, object]:
    hits, flagged, errors = (cells.flagged & cells.wrong).sum(), cells.flagged.sum(), cells.wrong.sum()
    net = ratio(hits, flagged - cells.set_apart.sum())
    return {"planted": errors, **accuracy(hits, flagged, errors), "net precision": net}


def print_accuracy(planted: pd.DataFrame) -> None:
    rows = [
        {"table": table, "rows": size, "wrong rows": percent(share), **figures(cells)}
        for (table, size, share), cells in planted.groupby(["table", "rows", "share"], sort=False)
    ]
    print_table("By table, all kinds of error together", rows)
    rows = [
        {"errors": kind, "wrong rows": percent(share), **figures(cells)}
        for (kind, share), cells in planted[planted.errors != "mixed"].groupby(["errors", "share"], sort=False)
    ]
    print_table(f"By kind of error, all tables under {MIXED_FROM:,} rows together", rows)
    rows = [
        {"table": table, "rows": size, **cells.groupby("error").flagged.mean().reindex(KINDS)}
        for (table, size), cells in planted[planted.wrong].groupby(["table", "rows"], sort=False)
    ]
    print_table("Recall by table and kind of error", rows)


def print_calibration(findings: pd.DataFrame, claim: str, truth: str) -> None:
    """The largest table has most of the findings, so it is shown apart."""
    rows = []
    for is_large, group in findings.groupby(findings.rows >= MIXED_FROM):
        for low, high in pairwise(BANDS):
            band = group[group[claim].between(low, high, "both" if high == 1 else "left")]
            rows.append({
                "rows": f"{'over' if is_large else 'under'} {MIXED_FROM:,}",
                f"`{claim}`": f"{low} to {high}",
                "findings": len(band),
                "claimed": band[claim].mean(),
                "real": ratio(band[truth].sum(), len(band)),
                "net real": ratio(band[truth].sum(), len(band) - band.set_apart.sum()),
            })  # fmt: skip
    print_table(f"Calibration of `{claim}`", rows, labels=2)


def main() -> None:
    parser = command_line(__doc__)
    add_subset(parser, "--tables", HELD_OUT)
    add_subset(parser, "--kinds", KINDS)
    parser.add_argument("--shares", nargs="+", type=float, default=[0.001, 0.01, 0.1], help="of rows with an error")
    parser.add_argument("--max-rows", type=int, default=300_000, help="larger tables are cut to this size")
    parser.add_argument("--seed", type=int, default=0, help="of the planted errors")
    parser.add_argument("--cells", type=Path, help="write every flagged or wrong cell to this Parquet file")
    options = parser.parse_args()
    runs, untouched = [], []
    for table in options.tables:
        for size in sorted({min(size, options.max_rows) for size in SIZES[table]}):
            clean, columns = held_out(options.data, table, size)
            found = [cells.assign(table=table, rows=size) for cells in outcomes(clean, columns, options)]
            flagged = percent(found[0].row.nunique() / size)
            untouched.append({"table": table, "rows": size, "findings": len(found[0]), "rows flagged": flagged})
            runs += found
    cells = pd.concat(runs, ignore_index=True)
    if options.cells:
        cells.to_parquet(options.cells)
    planted = cells[cells.share > 0]
    print_table("Untouched tables", untouched)
    print_accuracy(planted)
    print_calibration(planted[planted.flagged], "score", "wrong")
    print_calibration(planted[planted.flagged & planted.suggested.notna()], "confidence", "repaired")


if __name__ == "__main__":
    main()
