"""Fit how a family's counts become the chances of clean data.

Training rows may be dirty. A combination is either real, or there only because errors turned other rows into it.
Errors would give it a count near a known mean. Real combinations come at every count n, about `escape / n` of them.
Which of the two explains a count better says how far it is trusted, and the trusted rare ones say what `escape` is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sqlad.arrays import Codes, Floats
from sqlad.columns.hashing import KeyTable, combine
from sqlad.laff.family import Level, Smoothing, Table
from sqlad.laff.tune import T

_WORTH_A_LOOK = T("look", 0.02)
"""The odds against a cell, by one table alone, from which it is judged in full."""
_ROUNDS = 3


@dataclass(frozen=True)
class _Fit:
    """One level, as the next needs it."""

    smoothing: Smoothing
    trust: Floats
    chances: Floats
    chances_by_others: Floats
    novelty: float
    """The share of rows, in contexts seen before, whose value is new there."""


class FamilyFit:
    """Holds what stays the same while the error rates are still being estimated."""

    def __init__(self, members: tuple[int, ...], tables: Sequence[Table], value_trust: Floats, is_open: bool) -> None:
        """`value_trust` is low for the child's values that are misspellings. An open child expects new values."""
        self.members, self.tables = members, tables
        self._coarser = [_coarser_rows(coarse, fine) for coarse, fine in pairwise(tables)]
        self._root = _fit_root(tables[0], value_trust[tables[0].codes[0]], is_open)
        self._fits = [self._root]
        self.errors = np.zeros(len(members))
        """For each member, the most errors that any level shows."""

    def fit(self, rates: Sequence[Floats]) -> tuple[Level, ...]:
        """`rates[variable][code]` is the chance that another value is turned into that code."""
        earlier, self._fits = self._fits, [self._root]
        self.errors = np.zeros(len(self.members))
        for depth, (table, coarser) in enumerate(zip(self.tables[1:], self._coarser, strict=True), 1):
            noise = np.stack([rates[member][codes] for member, codes in zip(self.members, table.codes, strict=False)])
            noise = noise * (table.totals - table.counts) + 1e-30
            start = earlier[depth].smoothing if depth < len(earlier) else None
            fit = _fit_level(table, noise, self._fits[-1], self.tables[depth - 1], coarser, start)
            blamed = (noise / noise.sum(axis=0)) @ (table.counts * (self._fits[-1].trust[coarser] - fit.trust))
            self.errors[: depth + 1] = np.maximum(self.errors[: depth + 1], blamed)
            self._fits.append(fit)
        return tuple(Level(table, fit.smoothing) for table, fit in zip(self.tables, self._fits, strict=True))


def _coarser_rows(coarse: Table, fine: Table) -> Codes:
    return KeyTable(combine(coarse.codes, len(coarse.counts))).find(combine(fine.codes[:-1], len(fine.counts)))


def _fit_root(table: Table, trust: Floats, is_open: bool) -> _Fit:
    counts, rows = table.counts.astype(np.float64), max(table.counts.sum(), 1)
    thinness = trust / counts
    escape = max(1.0, len(counts) / 10) if is_open else 1e-3
    weight = escape + thinness.sum()
    smoothing = Smoothing(
        np.asarray(counts, np.float32), np.asarray(counts - 1, np.float32), np.asarray(thinness, np.float32),
        (counts == 1).astype(np.uint8), escape, 1.0, 0.0,
    )  # fmt: skip
    by_others = np.where(counts > 1, counts - 1, weight) / (rows + weight)
    return _Fit(smoothing, trust, counts / (rows + weight), by_others, trust[counts == 1].sum() / rows)


def _fit_level(
    table: Table, noise: Floats, below: _Fit, coarse: Table, coarser: Codes, start: Smoothing | None
) -> _Fit:
    """`noise`, shaped as the table's codes, is the count that errors in each member are expected to add."""
    counts, contexts, totals = table.counts.astype(np.float64), table.contexts, table.totals[0].astype(np.float64)
    fallback, trust_below = below.chances_by_others[coarser], below.trust[coarser]
    expected = noise.sum(axis=0)
    by_noise = _chance_of_count(counts, expected)
    shared, new_below = totals > 1, coarse.counts[coarser] == 1
    first_time = (counts == 1) & shared & ~new_below
    rare = (counts > 1) & (counts <= 4) & (8 * counts <= totals)
    # The rows' chance of meeting a value that their context has not seen, were the coarser table right.
    seen = np.bincount(contexts, below.chances[coarser] + (1 - trust_below) * 0)
    prior = T("a0", 0.02) + T("a1", 4.0) * len(seen) / max(counts.sum(), 1)

    escape, per_thinness = (start.escape, start.escape_per_thinness) if start else (0.02, 0.1)
    trust = trust_below * (counts > expected + 1)
    for _ in range(_ROUNDS):
        thinness = trust / counts
        others = np.maximum(np.bincount(contexts, thinness)[contexts] - thinness, 0)
        weight = escape + per_thinness * others
        by_reality = weight * fallback / counts * totals / (totals - counts + weight)
        trust = np.where(new_below, trust_below, np.minimum(trust_below, by_reality / (by_reality + by_noise)))
        seen = np.bincount(contexts, below.chances[coarser] * trust)[contexts]
        unseen = np.clip(1 - seen + (counts == 1) * trust * below.chances[coarser], 0, 1)
        exposure = shared * counts * trust * unseen / (totals - 1 + weight)
        novel = trust * first_time
        by_escape = max(novel @ (escape / weight), T("rare", 1.0) * (trust * rare) @ (escape / weight))
        per_thinness = (novel @ (1 - escape / weight) + T("d0", 0.5)) / (exposure @ others + 1)
        escape = (by_escape + prior) / (exposure.sum() + T("b0", 0.1))

    weight = escape + per_thinness * others
    real_share = np.maximum(1 - expected / counts, 0.3)
    trusted = (
        counts
        * real_share
        * np.where(new_below, 1, trust / np.maximum(trust_below, 1e-9) * (trust_below if T("tb", 1) else 1))
    )
    # Set so that this table alone gives the odds of the two explanations.
    by_others = np.clip(expected * by_reality / by_noise - weight * fallback, 0, (counts - 1) * real_share)
    mass = np.bincount(contexts, trusted)[contexts]
    chances = (trusted + weight * below.chances[coarser]) / (mass + weight)
    chances_by_others = (by_others + weight * fallback) / (mass - trusted + by_others + weight)

    doubtful = noise > _WORTH_A_LOOK * np.maximum(totals - 1, 0.5) * chances_by_others
    doubt = below.smoothing.doubt[coarser] | np.packbits(doubtful, axis=0, bitorder="little")[0]
    rows = counts @ shared
    spread = 1 - (counts * (counts - 1) / np.maximum(totals - 1, 1)).sum() / max(rows, 1)
    carry = min(1.0, ((trust * new_below) @ shared + max(spread, 0.01)) / (below.novelty * rows + 1))
    kept = np.array([trusted, by_others, trust / counts], np.float32)
    smoothing = Smoothing(kept[0], kept[1], kept[2], doubt, float(escape), float(per_thinness), float(carry))
    return _Fit(smoothing, trust, chances, chances_by_others, (trust * (counts == 1)) @ shared / max(rows, 1))


def _chance_of_count(counts: Floats, mean: Floats) -> Floats:
    """That errors with this mean leave this count: Poisson, widened because rates vary, and errors that get copied."""
    excess = np.where(counts > mean, counts * np.log(counts / mean) - counts + mean, 0)
    poisson = np.exp(-excess / (1 + mean / T("disp", 10.0))) / np.sqrt(2 * np.pi * counts + 1.1)
    return poisson + (counts > 1) * np.minimum(mean, 1) * T("rep", 0.1) / counts ** T("rp", 3.0) + 1e-200
