"""Other detectors, behind one signature. Each returns the cells or rows that it scores.

A result has `row` and `score` (higher is worse). It has `flagged` if the detector has a cut-off of its own, and
`column` if it names cells.
"""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from outliertree import OutlierTree
from pyod.models.ecod import ECOD
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn.ensemble import RandomForestClassifier


def prepared(frame: pd.DataFrame) -> pd.DataFrame:
    """Dates become numbers and gaps in text a category. Constants and keys are left out."""
    columns = {}
    for name, column in frame.items():
        if pd.api.types.is_datetime64_any_dtype(column):
            columns[name] = (column - column.min()).dt.total_seconds()
        elif pd.api.types.is_numeric_dtype(column):
            columns[name] = column.astype(float)
        elif column.nunique() <= len(frame) / 2:
            columns[name] = column.fillna("(gap)").astype("category")
    return pd.DataFrame({name: column for name, column in columns.items() if column.nunique() > 1})


def outlier_tree(frame: pd.DataFrame) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):
        found = OutlierTree().fit(prepared(frame), outliers_print=None, return_outliers=True)
    found = found[found.outlier_score.notna()]
    columns = [value["column"] for value in found.suspicious_value]
    return pd.DataFrame({"row": found.index, "column": columns, "score": -found.outlier_score, "flagged": True})


def pyod(detector: Callable[[], object], frame: pd.DataFrame) -> pd.DataFrame:
    frame = prepared(frame)
    numbers = frame.select_dtypes("number")
    frame[numbers.columns] = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    with warnings.catch_warnings(action="ignore"):
        fitted = detector().fit(pd.get_dummies(frame).to_numpy(float))
    return pd.DataFrame({"row": frame.index, "score": fitted.decision_scores_, "flagged": fitted.labels_ == 1})


def _classes(column: pd.Series) -> np.ndarray:
    """Codes from 0. A number with many values is cut into twenty quantiles."""
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > 200:
        column = pd.qcut(column, 20, duplicates="drop")
    return pd.factorize(column, sort=True, use_na_sentinel=False)[0]


def forest_per_column(frame: pd.DataFrame) -> pd.DataFrame:
    """Predict each column from the others, out of bag. Blame the cell whose best value has the best odds over it.

    What is added to the votes decides much: a constant suits swaps, and the values' frequencies suit typos and gaps.
    So both are returned, each as a `variant`.
    """
    codes, odds = prepared(frame).apply(_classes), {"constant": {}, "frequency": {}}
    for name, observed in codes.items():
        forest = RandomForestClassifier(40, min_samples_leaf=4, max_features=0.5, oob_score=True, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            votes = forest.fit(codes.drop(columns=name), observed).oob_decision_function_
        for variant, added in ("constant", 0.005), ("frequency", 1e-4 + 0.05 * np.bincount(observed) / len(codes)):
            chances = votes + added
            odds[variant][name] = chances.max(axis=1) / chances[np.arange(len(codes)), observed]
    return pd.concat(
        pd.DataFrame(
            {"row": cells.index, "column": cells.idxmax(axis=1), "score": cells.max(axis=1), "variant": variant}
        )
        for variant, cells in zip(odds, map(pd.DataFrame, odds.values()), strict=True)
    )


PEERS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "forest": forest_per_column,
    "OutlierTree": outlier_tree,
    "IForest": partial(pyod, partial(IForest, random_state=0)),
    "KNN": partial(pyod, KNN),
    "ECOD": partial(pyod, ECOD),
}
