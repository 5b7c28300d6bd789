"""A trained LAFF model: the networks and the rule that reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Codes, Floats, Ints, within
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.errors import require
from sqlad.findings.blame import BAR
from sqlad.findings.detector import Suspicions
from sqlad.findings.finding import Explanation
from sqlad.laff.form_filler import FormFiller
from sqlad.laff.judge import NO_TYPOS, Judge, Judged, typo_table, value_counts
from sqlad.laff.networks import Networks
from sqlad.laff.odds import Typos
from sqlad.laff.paper import PaperRule, Verdict, detect
from sqlad.laff.reasons import Accused, Explainer
from sqlad.laff.typos import Spelling


class Edge(NamedTuple):
    network: str
    parent: int
    child: int
    strength: float


@dataclass(frozen=True)
class Calibration:
    """For each variable."""

    rates: tuple[Floats, ...]
    spellings: tuple[Spelling | None, ...]


@dataclass(frozen=True)
class LaffModel:
    networks: Networks
    targets: tuple[int, ...]
    """As variables."""
    top_n: int | None
    endorser_threshold: float
    calibration: Calibration | None = None
    paper: PaperRule | None = None

    def __post_init__(self) -> None:
        variables = self.networks.variables
        require((self.calibration is None) != (self.paper is None), "no rule")
        require(self.targets and within(self.targets, len(variables)), "the targets")
        require(not any(variables[target].is_binned for target in self.targets), "the targets")
        if self.paper:
            require(len(self.paper.thresholds) == len(self.targets), "the thresholds")
            require(within(self.paper.clustered, len(variables)), "the clusters")
            require(len(self.paper.modes) + 1 == len(self.networks.networks), "the clusters")
        if self.calibration:
            require(len(self.calibration.rates) == len(self.calibration.spellings) == len(variables), "error rates")
            for variable, rates, spelling in zip(
                variables, self.calibration.rates, self.calibration.spellings, strict=True
            ):
                require(rates.shape == (variable.size + 1,) and ((rates > 0) & (rates < 10)).all(), "error rates")
                require(not spelling or within([spelling.wrong, spelling.meant], variable.size), "misspellings")

    @property
    def rule(self) -> str:
        return "paper" if self.paper else "calibrated"

    @cached_property
    def uses(self) -> tuple[int, ...]:
        return tuple(variable.column for variable in self.networks.variables)

    @property
    def judges(self) -> tuple[int, ...]:
        return tuple(self.uses[target] for target in self.targets)

    def check_against(self, columns: Sequence[Column]) -> None:
        require(within(self.uses, len(columns)), "a variable's column")

    def edges(self) -> list[Edge]:
        return [
            Edge(network.name, self.uses[parent], self.uses[child], strength)
            for network in self.networks.networks
            for child, parents in enumerate(self.networks.graph(network))
            for parent, strength in zip(parents, network.strengths[child], strict=True)
        ]

    @cached_property
    def form_filler(self) -> FormFiller:
        return FormFiller(
            self.networks, self.paper.clusters if self.paper else None, self.top_n, self.endorser_threshold
        )

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        codes, blamed = self.networks.encode(batch), blamed.take(self._columns, axis=1)
        if self.paper:
            judged = self._flagged_by_paper(batch, blamed)
        else:
            codes, new_typos = self._with_new_typos(batch, codes)
            judged = self._judge.judge(codes, blamed, new_typos)

        def explain(places: Ints) -> list[Explanation]:
            odds, repair_odds, typo_odds = (array[places] for array in judged[3:])
            accused = Accused(
                judged.rows[places],
                judged.variables[places],
                judged.repairs[places],
                repair_odds / odds,
                typo_odds > odds / 2,
            )
            return self._explainer(batch.columns).explain(batch, codes, blamed, accused)

        return Suspicions(
            judged.rows, self._columns[judged.variables], judged.odds, self._is_target[judged.variables], explain
        )

    def paper_verdicts(self, batch: Batch) -> Floats:
        """Shape (rows, targets, 4): verdict, anomaly score, best value and its probability."""

        def compute() -> Floats:
            assert self.paper
            results = np.empty((len(batch), len(self.targets), 4))
            for place, (target, threshold) in enumerate(zip(self.targets, self.paper.thresholds, strict=True)):
                prediction = self.form_filler.predict(target, self.networks.encode(batch))
                best = prediction.ranked.ranks == 0
                ranked = prediction.ranked
                results[:, place] = np.stack(
                    [
                        detect(prediction, threshold),
                        prediction.anomaly_score,
                        ranked.values[best],
                        ranked.probabilities[best],
                    ],
                    1,
                )
            return results

        return batch.row_view(("paper", id(self)), compute)

    def _flagged_by_paper(self, batch: Batch, blamed: Bools) -> Judged:
        results = self.paper_verdicts(batch)
        rows, places = np.nonzero((results[:, :, 0] == Verdict.ANOMALY) & ~blamed[:, self.targets])
        _, scores, repairs, probabilities = results[rows, places].T
        odds = np.maximum(scores / np.maximum(1 - scores, 1e-9), BAR)
        return Judged(
            rows, np.array(self.targets)[places], repairs.astype(np.int64), odds, odds * probabilities, 0 * odds
        )

    def _with_new_typos(self, batch: Batch, codes: Codes) -> tuple[Codes, Typos]:
        """Give each new value that is spelled like a common one a code of its own."""
        assert self.calibration
        is_new = codes == self.networks.sizes
        if not is_new.any():
            return codes, NO_TYPOS
        codes, tables, offset = codes.copy(), [NO_TYPOS], 0
        for number in np.flatnonzero(is_new.any(axis=0)).tolist():
            variable, spelling = self.networks.variables[number], self.calibration.spellings[number]
            if spelling:
                rows = np.flatnonzero(is_new[:, number])
                new = batch.text(variable.column).take(rows).dictionary_encode("encode")
                wrong, table = typo_table(*spelling.of_new(new.dictionary.to_pylist(), variable))
                shift = np.zeros(len(new.dictionary), np.int32)
                shift[wrong] = 1 + offset + np.arange(len(wrong))
                codes[rows, number] += shift[new.indices.to_numpy()]
                tables.append(table)
                offset += len(wrong)
        return codes, Typos(*map(np.concatenate, zip(*tables, strict=True)))

    @cached_property
    def _columns(self) -> Ints:
        return np.array(self.uses)

    @cached_property
    def _is_target(self) -> Bools:
        return np.isin(np.arange(len(self.uses)), self.targets)

    @cached_property
    def _judge(self) -> Judge:
        assert self.calibration
        n = self.networks
        return Judge(
            n.variables,
            n.families,
            n.networks,
            n.lookup,
            n.candidates,
            self.calibration.rates,
            self.calibration.spellings,
        )

    def _explainer(self, columns: Sequence[Column]) -> Explainer:
        if "explainer" not in self.__dict__:
            n = self.networks
            usable = np.isin(np.arange(len(n.families)), n.networks[0].families) | (self.paper is None)
            counts = [
                value_counts(n.families[f], v.size) for f, v in zip(n.networks[0].families, n.variables, strict=True)
            ]
            self.__dict__["explainer"] = Explainer(n, columns, usable, counts)
        return self.__dict__["explainer"]
