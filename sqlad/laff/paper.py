"""The paper's rule: Algorithm 1 (anomaly detection) and Algorithm 2 (threshold determination)."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from sqlad.arrays import Bools, Codes, Ints
from sqlad.columns.hashing import KeyTable, combine
from sqlad.errors import require
from sqlad.laff.clusters import Clusters
from sqlad.laff.form_filler import FormFiller, Prediction
from sqlad.laff.networks import Networks

_TUNING_ROWS = 5_000
_INJECTED_SHARE = 0.1
_TRIES = 8


class Verdict(IntEnum):
    NORMAL = 0
    ANOMALY = 1
    INCONCLUSIVE = 2


@dataclass(frozen=True)
class PaperRule:
    thresholds: tuple[float, ...]
    """For each target."""
    clustered: tuple[int, ...]
    modes: Codes
    """Shape (clusters, clustered variables)."""

    def __post_init__(self) -> None:
        require(self.modes.ndim == 2 and self.modes.shape[1] == len(self.clustered), "the shape of the clusters")

    @property
    def clusters(self) -> Clusters | None:
        return Clusters(self.clustered, self.modes) if len(self.modes) else None


def detect(prediction: Prediction, threshold: float) -> Ints:
    """Algorithm 1: a `Verdict` for each row."""
    anomalous = ~prediction.observed_in_top & (prediction.anomaly_score > threshold)
    return np.where(prediction.endorsed, np.where(anomalous, Verdict.ANOMALY, Verdict.NORMAL), Verdict.INCONCLUSIVE)


def best_threshold(prediction: Prediction, is_wrong: Bools) -> float:
    """Algorithm 2 for one target. Of equally accurate thresholds it takes the highest that can still flag a cell."""
    thresholds = [step / 20 for step in (*range(19, -1, -1), 20)]
    return max(thresholds, key=lambda threshold: np.count_nonzero(detect(prediction, threshold) == is_wrong))


def inject(rows: Codes, target: int, size: int, training: Codes, rng: np.random.Generator) -> Codes:
    """The target's values with a tenth replaced as in section 6.1: never by one that makes a row of `training`."""
    seen = KeyTable(combine(training.T, len(training)))
    values, waiting = rows[:, target].copy(), np.flatnonzero(rng.random(len(rows)) < _INJECTED_SHARE)
    for _ in range(_TRIES):
        changed = rows[waiting]
        changed[:, target] = rng.integers(size, size=len(waiting))
        allowed = (seen.find(combine(changed.T, len(changed))) < 0) & (changed[:, target] != values[waiting])
        values[waiting[allowed]] = changed[allowed, target]
        waiting = waiting[~allowed]
    return values


def tune(
    networks: Networks, clusters: Clusters | None, sample: Codes,
    targets: tuple[int, ...], top_n: int | None, endorser_threshold: float, seed: int,
) -> PaperRule:  # fmt: skip
    """No labels are needed: errors are injected into sampled rows, each of which is left out of the counts."""
    filler, rng = FormFiller(networks, clusters, top_n, endorser_threshold), np.random.default_rng(abs(seed))
    rows, thresholds = sample[:_TUNING_ROWS], []
    for target in targets:
        values = inject(rows, target, networks.sizes[target], sample, rng)
        thresholds.append(best_threshold(filler.predict(target, rows, observed=values), values != rows[:, target]))
    if not clusters:
        return PaperRule(tuple(thresholds), (), np.empty((0, 0), np.int32))
    return PaperRule(tuple(thresholds), clusters.variables, clusters.modes)
