"""Table 4 of the LAFF-AD paper with `rule := 'paper'`, beside the paper's own figures.

python benchmarks/laff_paper.py DATA
python benchmarks/laff_paper.py DATA --tables ncbi probe --max-rows 20000
"""

from functools import partial
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
from common import accuracy, add_subset, command_line, percent, print_table, read, store

import sqlad


class Published(NamedTuple):
    """Belgacem, Li, Bianculli and Briand (2024), Tables 3, 4 and 7."""

    precision: float
    recall: float
    f1: float
    auc: float
    inconclusive: float
    threshold: float


PAPER = {
    "ncbi": Published(0.808, 0.970, 0.882, 0.962, 0.174, 0.10),
    "u2r": Published(1.0, 1.0, 1.0, 1.0, 0.0, 0.10),
    "probe": Published(0.981, 0.266, 0.419, 0.623, 0.00016, 0.70),
    "celeba": Published(1.0, 1.0, 1.0, 1.0, 0.0, 0.10),
    "covertype": Published(1.0, 0.570, 0.726, 0.782, 0.0, 0.75),
    "census": Published(0.970, 0.928, 0.949, 0.961, 0.0, 0.10),
}
PAPER_F1_AT_ONE_PERCENT = 0.286


def inject(test: pd.DataFrame, training: pd.DataFrame, target: str, share: float) -> pd.DataFrame:
    """Section 6.1: other values of the target, but never one that makes a row of the training set."""
    rng, dirty, place = np.random.default_rng(0), test.assign(wrong=False), test.columns.get_loc(target)
    seen, values = set(training.drop_duplicates().itertuples(index=False)), sorted(training[target].unique())
    for row in rng.choice(len(test), round(share * len(test)), replace=False):
        cells = tuple(test.iloc[row])
        allowed = [v for v in values if v != cells[place] and (*cells[:place], v, *cells[place + 1 :]) not in seen]
        if allowed:
            dirty.loc[row, [target, "wrong"]] = rng.choice(allowed), True
    return dirty


def predict(con: duckdb.DuckDBPyConnection, test: pd.DataFrame, training: pd.DataFrame, target: str) -> pd.DataFrame:
    store(con, "test", test)
    top_n = max(1, training[target].nunique() // 20)
    query = """
        SELECT wrong, p.verdict, p.anomaly_score,
            p.observed IN [each.value FOR each IN p.candidates[:$top_n]] AS in_top
        FROM (SELECT wrong, laff_predict(tested, $target, 'training') AS p FROM test tested)"""
    return con.execute(query, {"target": target, "top_n": top_n}).df()


def run(name: str, frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The predictions by test set. The last tenth, the paper's labelled tuning set, is not used."""
    if name == "ncbi":
        frame = frame.drop(columns="ethnicity")
    tenth, label = len(frame) // 10, frame.columns[-1]
    training, test = frame[: 8 * tenth], frame[8 * tenth : 9 * tenth].reset_index(drop=True)
    targets = list(frame) if name == "ncbi" else [label]
    with sqlad.connect() as con:
        store(con, "training", training)
        con.execute("CALL laff_train('training', rule := 'paper', targets := ?)", [targets])
        if name != "ncbi":
            rare = frame[label].value_counts().idxmin()
            return {name: predict(con, test.assign(wrong=test[label] == rare), training, label)}
        return {
            title: pd.concat(predict(con, inject(test, training, each, share), training, each) for each in targets)
            for title, share in (("ncbi", 0.1), ("ncbi, 1%", 0.01))
        }


def figures(wrong: pd.Series, flagged: pd.Series) -> dict[str, float]:
    """The paper takes its AUC from the confusion matrix, which makes it the mean of the two classes' recalls."""
    auc = (flagged[wrong].mean() + (~flagged[~wrong]).mean()) / 2
    return {**accuracy((wrong & flagged).sum(), flagged.sum(), wrong.sum()), "AUC": auc}


def compare(title: str, predictions: pd.DataFrame) -> dict[str, object]:
    judged = predictions[predictions.verdict != "inconclusive"]
    ours = figures(judged.wrong, judged.verdict == "anomaly")
    cells = {name: f"{value:.3f}".replace("nan", "-") for name, value in ours.items()}
    cells["inconclusive"] = percent(1 - len(judged) / len(predictions))
    theirs = {"F1": f"{PAPER_F1_AT_ONE_PERCENT:.3f}"}
    if paper := PAPER.get(title.removesuffix(", in order")):
        theirs = dict(zip(cells, [*(f"{value:.3f}" for value in paper[:4]), percent(paper.inconclusive)], strict=True))
    return {"data set": title, **{name: f"{text} ({theirs.get(name, '-')})" for name, text in cells.items()}}


def diagnose(title: str, predictions: pd.DataFrame, threshold: float) -> dict[str, object]:
    """Separates what the threshold costs from what the networks do."""
    judged = predictions[predictions.verdict != "inconclusive"]
    in_top, missed = judged.in_top.astype(bool), judged.wrong & (judged.verdict == "normal")
    return {
        "data set": title,
        "anomalies": judged.wrong.sum(),
        "missed: in the top n": (missed & in_top).sum(),
        "missed: under the threshold": (missed & ~in_top).sum(),
        "false alarms": (~judged.wrong & (judged.verdict == "anomaly")).sum(),
        "F1 at the paper's threshold": figures(judged.wrong, ~in_top & (judged.anomaly_score > threshold))["F1"],
    }


def main() -> None:
    parser = command_line(__doc__)
    add_subset(parser, "--tables", PAPER)
    parser.add_argument("--max-rows", type=int, help="larger tables are cut to this size")
    options = parser.parse_args()
    results, causes = [], []
    for name in options.tables:
        load = partial(read, options.data, f"categorical/{name}", options.max_rows)
        test_sets = run(name, load())
        if name == "ncbi":
            # Its records come in batches of like ones, so it matters how it is split. The paper does not say.
            test_sets["ncbi, in order"] = run(name, load(shuffled=False))["ncbi"]
        for title, predictions in test_sets.items():
            results.append(compare(title, predictions))
            causes.append(diagnose(title, predictions, PAPER[name].threshold))
    print_table("sqlad, with the paper's figures in brackets", results)
    print_table("Where the errors come from", causes, digits=3)


if __name__ == "__main__":
    main()
