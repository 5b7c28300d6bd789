"""The paper's rule: Algorithm 1 (anomaly detection) and Algorithm 2 (threshold determination)."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from sqlad.arrays import Bools, Codes, Floats, Ints, within
from sqlad.columns.batch import Batch
from sqlad.columns.hashing import KeyTable, combine
from sqlad.errors import require
from sqlad.findings.blame import BAR
from sqlad.laff.calibrated import Judged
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

    def check_against(self, networks: Networks, targets: Sequence[int]) -> None:
        require(len(self.thresholds) == len(targets), "the thresholds")
        require(self.modes.shape == (len(networks.networks) - 1, len(self.clustered)), "the clusters")
        require(within(self.clustered, len(networks.variables)), "the clusters")

    @property
    def clusters(self) -> Clusters | None:
        return Clusters(self.clustered, self.modes) if len(self.modes) else None


def detect(prediction: Prediction, threshold: float) -> Ints:
    """Algorithm 1: a `Verdict` for each row."""
    anomalous = ~prediction.observed_in_top & (prediction.anomaly_score > threshold)
    return np.where(prediction.endorsed, np.where(anomalous, Verdict.ANOMALY, Verdict.NORMAL), Verdict.INCONCLUSIVE)


def best_threshold(prediction: Prediction, is_wrong: Bools) -> float:
    """Algorithm 2 for one target. A tie goes to the highest threshold that can still flag a cell."""
    thresholds = [step / 20 for step in range(19, -1, -1)] + [1.0] * bool(is_wrong.any())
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


def tune(filler: FormFiller, targets: Sequence[int], sample: Codes, seed: int) -> PaperRule:
    """No labels are needed: errors are injected into sampled rows, each of which is left out of the counts."""
    rng, rows, thresholds = np.random.default_rng(abs(seed)), sample[:_TUNING_ROWS], []
    for target in targets:
        values = inject(rows, target, filler.networks.sizes[target], sample, rng)
        thresholds.append(best_threshold(filler.predict(target, rows, observed=values), values != rows[:, target]))
    if not filler.clusters:
        return PaperRule(tuple(thresholds), (), np.empty((0, 0), np.int32))
    return PaperRule(tuple(thresholds), filler.clusters.variables, filler.clusters.modes)


@dataclass(frozen=True)
class PaperJudge:
    filler: FormFiller
    thresholds: dict[int, float]
    """By target."""

    def verdicts(self, batch: Batch) -> Floats:
        """Shape (rows, targets)."""
        return self._results(batch)[:, :, 0]

    def judge(self, batch: Batch, blamed: Bools) -> Judged:
        """Every anomalous target becomes a finding: the paper does not choose between the cells of a row."""
        results, targets = self._results(batch), np.array(list(self.thresholds))
        rows, places = np.nonzero((results[:, :, 0] == Verdict.ANOMALY) & ~blamed[:, targets])
        _, scores, repairs, probabilities = results[rows, places].T
        odds = np.maximum(scores / np.maximum(1 - scores, 1e-9), BAR)
        return Judged(rows, targets[places], repairs.astype(np.int64), odds, probabilities, np.zeros(len(rows)), odds)

    def _results(self, batch: Batch) -> Floats:
        """Shape (rows, targets, 4): the verdict, the anomaly score, the best value and its probability."""

        def compute() -> Floats:
            codes, results = self.filler.networks.encode(batch), []
            for target, threshold in self.thresholds.items():
                prediction = self.filler.predict(target, codes)
                ranked, best = prediction.ranked, prediction.ranked.ranks == 0
                verdicts = detect(prediction, threshold)
                results.append([verdicts, prediction.anomaly_score, ranked.values[best], ranked.probabilities[best]])
            return np.array(results).transpose(2, 0, 1)

        return batch.row_view(("paper", id(self)), compute)
