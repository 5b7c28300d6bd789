"""A trained LAFF model: the networks, and the rule that reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Codes, Ints, within
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.detectors.laff.evidence.proofs import Prover
from sqlad.detectors.laff.evidence.reasons import Explainer
from sqlad.detectors.laff.network.networks import Networks
from sqlad.detectors.laff.network.variables import UNKNOWN
from sqlad.detectors.laff.noise.odds import WORTH_A_LOOK
from sqlad.detectors.laff.noise.rule import CalibratedRule, Judge, Judged
from sqlad.detectors.laff.paper.form_filler import FormFiller
from sqlad.detectors.laff.paper.rule import PaperJudge, PaperRule
from sqlad.errors import require
from sqlad.findings.detector import CellCheck, Part, Suspicions
from sqlad.findings.finding import Explanation
from sqlad.findings.proof import Proof
from sqlad.text.gaps import RARE_GAPS


class Edge(NamedTuple):
    network: str
    parent: int
    child: int
    strength: float


@dataclass(frozen=True)
class LaffModel(Part):
    networks: Networks
    targets: tuple[int, ...]
    """As variables."""
    top_n: int | None
    endorser_threshold: float
    calibrated: CalibratedRule | None = None
    paper: PaperRule | None = None

    def __post_init__(self) -> None:
        variables = self.networks.variables
        require((self.calibrated is None) != (self.paper is None), "no rule")
        require(self.targets and within(self.targets, len(variables)), "the targets")
        require(not any(variables[target].is_binned for target in self.targets), "the targets")
        if self.paper:
            self.paper.check_against(self.networks, self.targets)
        if self.calibrated:
            self.calibrated.check_against(self.networks)

    @property
    def rule(self) -> str:
        return "paper" if self.paper else "calibrated"

    @cached
    def uses(self) -> tuple[int, ...]:
        return tuple(variable.column for variable in self.networks.variables)

    @property
    def judges(self) -> tuple[int, ...]:
        return tuple(self.uses[target] for target in self.targets)

    def check_against(self, columns: Sequence[Column]) -> None:
        require(within(self.uses, len(columns)) and len(set(self.uses)) == len(self.uses), "a variable's column")

    def cell_checks(self) -> tuple[CellCheck, ...]:
        return (self,)

    def edges(self) -> list[Edge]:
        return [
            Edge(network.name, self.uses[parent], self.uses[child], strength)
            for network in self.networks.networks
            for child, parents in enumerate(self.networks.graph(network))
            for parent, strength in zip(parents, network.strengths[child], strict=True)
        ]

    @cached
    def form_filler(self) -> FormFiller:
        clusters = self.paper.clusters if self.paper else None
        return FormFiller(self.networks, clusters, self.top_n, self.endorser_threshold)

    @cached
    def judge(self) -> Judge | PaperJudge:
        if self.calibrated:
            return Judge(self.networks, self.calibrated)
        assert self.paper
        return PaperJudge(self.form_filler, dict(zip(self.targets, self.paper.thresholds, strict=True)))

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        blamed = (
            blamed.take(self._columns, axis=1) if blamed.any() else np.zeros((len(batch), len(self.uses)), np.bool_)
        )
        judged = self.judge.judge(batch, blamed)
        if self.prover and len(worth_a_look := judged.rows[judged.odds >= WORTH_A_LOOK]):
            cells = np.flatnonzero(np.isin(judged.rows, worth_a_look))
            some, (rows, places) = judged.take(cells), np.unique(judged.rows[cells], return_inverse=True)
            are_new = self.prover.witnesses.are_new_things(self._codes(batch, blamed, rows), places, some.variables)
            excused = cells[are_new | self._are_usual_gaps(batch, some)]
            judged = judged.take(np.delete(np.arange(len(judged.rows)), excused))
        return Suspicions(
            judged.rows,
            self._columns[judged.variables],
            judged.odds,
            self._is_target[judged.variables],
            lambda places: self._explain(batch, blamed, judged.take(places)),
        )

    @cached
    def prover(self) -> Prover | None:
        """The paper's rule repairs nothing."""
        return Prover(self.networks, self.calibrated.spellings) if self.calibrated else None

    def _explain(self, batch: Batch, blamed: Bools, judged: Judged) -> list[Explanation]:
        proofs = np.full(len(judged.rows), Proof.NONE, object)
        if self.prover:
            for target in np.unique(judged.variables).tolist():
                cells = np.flatnonzero(judged.variables == target)
                rows, repairs = judged.rows[cells], judged.repairs[cells].tolist()
                observed = batch.text(self.uses[target]).take(rows).to_pylist()
                proofs[cells] = self.prover.prove(target, self._codes(batch, blamed, rows), observed, repairs)
        return self._explainer.explain(batch, blamed, judged, proofs.tolist())

    def _are_usual_gaps(self, batch: Batch, judged: Judged) -> Bools:
        """Gaps that are not rare are errors only in the rows that say what is missing."""
        codes, found = self.networks.encode(batch)[judged.rows, judged.variables], judged.repair_shares < 0.5
        for number in np.unique(judged.variables[found]).tolist():
            gaps, counts = self.networks.variables[number].gaps, self.networks.counts[number]
            are_common, own = counts[gaps].sum() > max(RARE_GAPS * counts.sum(), 1), judged.variables == number
            found[own] &= are_common & np.append(gaps, False)[codes[own]]
        return found

    def _codes(self, batch: Batch, blamed: Bools, rows: Ints) -> Codes:
        return np.where(blamed[rows], UNKNOWN, self.networks.encode(batch)[rows])

    @cached
    def _columns(self) -> Ints:
        return np.array(self.uses)

    @cached
    def _is_target(self) -> Bools:
        return np.isin(np.arange(len(self.uses)), self.targets)

    @cached
    def _explainer(self) -> Explainer:
        # Local networks count part of the rows, so their counts are no evidence that a query could confirm.
        whole = self.networks.networks[: 1 if self.paper else None]
        return Explainer(self.networks, [family for network in whole for family in network.families])
