"""What the benchmark scripts share: loading tables, planting errors, asking sqlad, and printing Markdown."""

import argparse
import string
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import sqlad

HELD_OUT = {
    "bank": "categorical/bank",
    "census": "categorical/census",
    "cmc": "categorical/cmc",
    "solar": "categorical/solar",
    "beers": "dirty/beers/clean",
}
KINDS = ("uniform", "frequency", "typo", "gap")
CELL = ["row", "column"]
# The other columns of beers are keys, names and measures. The other tables hold categories only.
_BEER_CATEGORIES = ["style", "ounces", "brewery_id", "brewery_name", "city", "state"]


def command_line(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder; docs/benchmarks.md lists its files")
    return parser


def add_subset(parser: argparse.ArgumentParser, option: str, names: Iterable[str]) -> None:
    names = list(names)
    parser.add_argument(option, nargs="+", choices=names, default=names)


def read(data: Path, name: str, rows: int | None = None, shuffled: bool = True) -> pd.DataFrame:
    """At most `rows` rows."""
    frame = duckdb.read_parquet(str(data / f"{name}.parquet")).df()
    return (frame.sample(frac=1, random_state=0) if shuffled else frame)[:rows].reset_index(drop=True)


def held_out(data: Path, name: str, rows: int | None = None) -> tuple[pd.DataFrame, list[str]]:
    """A table, and the columns to plant errors in. Empty strings become NULL, so that planted gaps look like them."""
    frame = read(data, HELD_OUT[name], rows).replace("", None)
    columns = _BEER_CATEGORIES if name == "beers" else frame.columns
    return frame, [column for column in columns if frame[column].nunique() > 1]


def _mistype(text: str, rng: np.random.Generator) -> str:
    """One character dropped, doubled, replaced, or changed with the next."""
    at = rng.integers(len(text))
    head, character, tail = text[:at], text[at], text[at + 1 :]
    other = rng.choice(list(string.digits if character.isdigit() else string.ascii_lowercase))
    return head + [tail, 2 * character + tail, other + tail, tail[:1] + character + tail[1:]][rng.integers(4)]


def _wrong_value(kind: str, right: object, counts: pd.Series, rng: np.random.Generator) -> object:
    if kind == "gap":
        return None
    if kind == "typo":
        while (typo := _mistype(right, rng)) in ("", right):
            pass
        return typo
    weights = np.where(counts.index == right, 0, counts if kind == "frequency" else 1)
    return counts.index[rng.choice(len(counts), p=weights / weights.sum())]


def corrupt(
    clean: pd.DataFrame, columns: Sequence[str], kinds: Sequence[str], share: float, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A copy with one wrong cell in a share of the rows, and the errors: `row`, `column`, `error` and `right`."""
    rng = np.random.default_rng([seed, len(clean), round(share * 1e6), *map(KINDS.index, kinds)])
    rows = rng.choice(len(clean), max(1, round(share * len(clean))), replace=False)
    filled = clean[columns].notna().to_numpy()[rows]
    errors = pd.DataFrame({
        "row": rows,
        "column": np.array(columns)[(rng.random(filled.shape) * filled).argmax(axis=1)],
        "error": rng.choice(kinds, len(rows)),
    })  # fmt: skip
    dirty, parts = clean.copy(), []
    for column, part in errors.groupby("column"):
        right, counts = clean[column][part.row].tolist(), clean[column].value_counts().sort_index()
        pairs = zip(part.error, right, strict=True)
        dirty.loc[part.row, column] = [_wrong_value(kind, value, counts, rng) for kind, value in pairs]
        parts.append(part.assign(right=right))
    return dirty, pd.concat(parts, ignore_index=True)


def store(con: duckdb.DuckDBPyConnection, name: str, frame: pd.DataFrame) -> None:
    con.register("arriving", frame)
    con.execute(f"CREATE OR REPLACE TABLE {name} AS FROM arriving")
    con.unregister("arriving")


def audit(frame: pd.DataFrame) -> pd.DataFrame:
    """The findings of `sqlad_explanations`. Its one option says that the row number, which we add, is a key."""
    with sqlad.connect() as con:
        store(con, "audited", frame.assign(row_number=np.arange(len(frame))))
        return con.sql("""
            SELECT record.row_number AS "row", column_name AS "column", kind, observed, suggested, score, confidence,
                reason
            FROM sqlad_explanations('audited', roles := {'row_number': 'key'})""").df()


def among(cells: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    return pd.MultiIndex.from_frame(cells[CELL]).isin(pd.MultiIndex.from_frame(others[CELL]))


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def accuracy(hits: int, flagged: int, errors: int) -> dict[str, float]:
    return {"precision": ratio(hits, flagged), "recall": ratio(hits, errors), "F1": ratio(2 * hits, flagged + errors)}


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def stopwatch(job: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    job()
    return clock() - start


def print_table(title: str, rows: Sequence[dict[str, object]], digits: int = 2, labels: int = 1) -> None:
    """The first `labels` columns are aligned left."""

    def text(value: object) -> str:
        if isinstance(value, float):
            return "-" if np.isnan(value) else f"{value:,.{digits}f}"
        return f"{value:,}" if isinstance(value, int | np.integer) else str(value)

    names = list(dict.fromkeys(name for row in rows for name in row))
    rule = ["---" if place < labels else "---:" for place in range(len(names))]
    print(f"\n### {title}\n")
    for line in (names, rule, *([text(row.get(name, "-")) for name in names] for row in rows)):
        print(f"| {' | '.join(line)} |", flush=True)
