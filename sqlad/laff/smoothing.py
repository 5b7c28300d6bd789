"""Fit how a family's counts become the chances of clean data.

Training rows may be dirty. A combination is either real, or there only because errors turned other rows into it.
Errors would give it a count near a known mean. Real combinations come at every count n, about `escape / n` of them.
Which of the two explains a count better says how far it is trusted, and the trusted rare ones say what `escape` is.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Floats, sums
from sqlad.columns.hashing import KeyTable, combine
from sqlad.laff.family import Level, Smoothing, Table
from sqlad.laff.flags import caution
from sqlad.laff.odds import WORTH_A_LOOK

SURENESS = 10.0
"""An error counts towards a rate by this power of its chance, or a rate would feed on what is merely rare."""
_ROUNDS = 2
_COPIED_ERRORS, _COPIED_SHARE, _COPIES_FALL_OFF = 3.0, 0.02, 2.7
_UNEVENNESS = 15.0
"""Error rates differ between contexts, which doubles the variance of a count of errors at this mean."""


class _Fit(NamedTuple):
    """One level, as the next needs it."""

    smoothing: Smoothing
    trust: Floats
    chances: Floats
    chances_by_others: Floats
    novelty: float
    """The share of rows, in contexts seen before, whose value is new there."""


class FamilyFit:
    """Holds what stays the same while the error rates are still being estimated."""

    def __init__(
        self, members: tuple[int, ...], tables: Sequence[Table], value_trust: Floats, is_open: bool, is_flag: Bools
    ) -> None:
        """`value_trust` is low for the child's values that are misspellings. An open child expects new values."""
        self.members, self.tables = members, tables
        self._root = _fit_root(tables[0], value_trust[tables[0].codes[0]], is_open)
        self._levels = [
            _LevelFit(coarse, fine, caution(members[: len(fine.codes)], is_flag)) for coarse, fine in pairwise(tables)
        ]
        self.errors = np.zeros((len(members), len(members)))
        """For each level and member, the errors that it surely shows."""

    def fit(self, rates: Sequence[Floats], settled: bool) -> tuple[Level, ...]:
        """`rates[variable][code]` is the chance that another value is turned into that code.

        The benefit of the doubt waits until the rates are `settled`: while they are too low, it would hide the errors.
        """
        fits, rows = [self._root], self.tables[0].counts.sum()
        real_shares = _real_shares(self.tables[0], rates[self.members[0]]) if settled else None
        for width, level in enumerate(self._levels, 2):
            table, members = level.table, self.members[:width]
            noise = np.stack([rates[member][codes] for member, codes in zip(members, table.codes, strict=True)])
            noise = noise * (table.totals - table.counts) + 1e-30
            fit = level.fit(noise, rows * sum(rates[member].sum() for member in members) + 1e-9, real_shares, fits[-1])
            distrusted = table.counts * (fits[-1].trust[level.coarser] - fit.trust) ** SURENESS
            self.errors[width - 1, :width] = noise @ (distrusted / noise.sum(axis=0))
            fits.append(fit)
        return tuple(Level(table, fit.smoothing) for table, fit in zip(self.tables, fits, strict=True))


def _real_shares(root: Table, rates: Floats) -> Floats:
    """The least share of each value's rows to trust. It is low where so many errors are expected that they pile up."""
    errors = rates * root.counts.sum()
    return np.minimum(1 - 1.5 * errors / np.maximum(root.of_values(len(rates)), 1), np.where(errors < 4, 0.7, 0.18))


def _fit_root(table: Table, trust: Floats, is_open: bool) -> _Fit:
    """The chance of a new value follows from how thin the column's tail is, as in the Good-Turing estimate."""
    counts, rows = table.counts.astype(np.float64), max(table.counts.sum(), 1)
    thinness = trust / counts
    escape = max(1.0, len(counts) / 10) if is_open else 0.03
    weight = escape + thinness.sum()
    kept = np.array([counts, counts - 1, thinness], np.float32)
    smoothing = Smoothing(kept[0], kept[1], kept[2], np.zeros(len(counts), np.uint8), escape, 1.0, 0.0)
    per_root = rows / (rows + weight) / max(np.sqrt(counts).sum(), 1)
    by_others = np.where(counts > 1, np.sqrt(counts - 1) * per_root, weight / (rows + weight))
    return _Fit(smoothing, trust, np.sqrt(counts) * per_root, by_others, trust[counts == 1].sum() / rows)


class _LevelFit:
    """One table under its coarser one. Arrays have an element for each combination."""

    def __init__(self, coarse: Table, table: Table, caution: float) -> None:
        self.table, self._caution = table, caution
        coarse_keys = KeyTable(combine(coarse.codes, len(coarse.counts)))
        self.coarser = coarse_keys.find(combine(table.codes[:-1], len(table.counts)))
        self._counts, self._totals = table.counts.astype(np.float64), table.totals[0].astype(np.float64)
        self._largest = table.totals.max(axis=0).astype(np.float64)
        self._shared = self._totals > 1
        self._new_below = coarse.counts[self.coarser] == 1
        self._first_time = (self._counts == 1) & self._shared & ~self._new_below
        self._rare = (self._counts > 1) & (self._counts <= 4) & (8 * self._counts <= self._totals)
        self._smallness = (table.contexts.max(initial=0) + 1) / max(self._counts.sum(), 1)
        self._escape, self._per_thinness = 0.02, 0.1

    def fit(self, noise: Floats, all_noise: float, real_shares: Floats | None, below: _Fit) -> _Fit:
        """`noise`, shaped as the table's codes, is the count that errors in each member are expected to add."""
        counts, totals, expected = self._counts, self._totals, noise.sum(axis=0)
        chances_below, trust_below = below.chances[self.coarser], below.trust[self.coarser]
        fallback, by_noise = (
            below.chances_by_others[self.coarser],
            _chance_of_count(counts, self._largest, expected, all_noise * self._caution),
        )
        trust = trust_below * (counts > expected + 1)
        for _ in range(_ROUNDS):
            others = np.maximum(self._in_context(trust / counts) - trust / counts, 0)
            weight = self._escape + self._per_thinness * others
            by_reality = weight * fallback / counts * totals / (totals - counts + weight)
            if real_shares is not None:
                by_reality += _chance_if_unrelated(counts, totals * fallback) * (counts > 4 * expected)
                by_reality += by_noise * self._lacking(by_reality / (by_reality + by_noise), real_shares)
            real = np.minimum(trust_below, by_reality / (by_reality + by_noise))
            trust = np.where(self._new_below, trust_below, real)
            self._fit_escape(trust, others, weight, chances_below)

        weight = self._escape + self._per_thinness * others
        real_share = np.maximum(1 - expected / counts, 0.3)
        trusted = counts * real_share * np.where(self._new_below, 1, trust)
        # Set so that this table alone gives the odds of the two explanations.
        by_others = np.clip(expected * by_reality / by_noise - weight * fallback, 0, (counts - 1) * real_share)
        # A count that is surely real keeps its size, whatever the odds need.
        by_others = np.maximum(by_others, trust**20 * (counts - 1) * real_share)
        mass = self._in_context(trusted)
        chances = (trusted + weight * chances_below) / (mass + weight)
        chances_by_others = (by_others + weight * fallback) / (mass - trusted + by_others + weight)
        doubtful = expected > WORTH_A_LOOK * np.maximum(totals - 1, 0.5) * chances_by_others
        doubt = np.where(doubtful, len(noise), below.smoothing.doubt[self.coarser]).astype(np.uint8)

        kept, rows = np.array([trusted, by_others, trust / counts], np.float32), counts @ self._shared
        carry = self._carry(trust, below.novelty * rows)
        smoothing = Smoothing(kept[0], kept[1], kept[2], doubt, self._escape, self._per_thinness, carry)
        return _Fit(smoothing, trust, chances, chances_by_others, (trust * (counts == 1)) @ self._shared / max(rows, 1))

    def _lacking(self, trust: Floats, real_shares: Floats) -> Floats:
        """The odds to add where too few of a value's rows are trusted: its real ones have to be somewhere."""
        values, size = self.table.codes[0], len(real_shares)
        trusted = sums(values, trust * self._counts, size) / np.maximum(sums(values, self._counts, size), 1)
        return (np.maximum(real_shares - trusted, 0) / (1 - real_shares))[values]

    def _in_context(self, numbers: Floats) -> Floats:
        return sums(self.table.contexts, numbers)[self.table.contexts]

    def _fit_escape(self, trust: Floats, others: Floats, weight: Floats, chances_below: Floats) -> None:
        """Make the table expect as many first-time values as it really has."""
        counts, seen = self._counts, chances_below * trust
        unseen = np.clip(1 - self._in_context(seen * ~self._rare) + (counts == 1) * seen, 0, 1)
        without_one = others + (counts > 1) * trust / counts
        exposure = self._shared * counts * trust * unseen
        exposure /= self._totals - 1 + self._escape + self._per_thinness * without_one
        novel, by_escape = trust * self._first_time, self._escape / weight
        # Values seen two to four times are as many as those seen once, and are harder to mistake for errors.
        escapes = max(novel @ by_escape, (trust * self._rare) @ by_escape)
        # One exception does not vouch for itself.
        escapes = max(escapes - 1, 0)
        # Small contexts say little about what cannot happen, unless there are very many.
        scant = 1 / (1 + exposure.sum() / 200)
        self._per_thinness = float((novel @ (1 - by_escape) + 0.5 * scant) / (exposure @ without_one + 1))
        prior = 0.02 * self._caution + 4 * self._smallness * scant
        self._escape = float((escapes + prior) / (exposure.sum() + 0.1))

    def _carry(self, trust: Floats, expected: float) -> float:
        """Do values that are new to the coarser table turn up in known contexts? Without cases, only if these vary."""
        counts, rows = self._counts, self._counts @ self._shared
        spread = 1 - (counts * (counts - 1) / np.maximum(self._totals - 1, 1)).sum() / max(rows, 1)
        return float(min(1.0, ((trust * self._new_below) @ self._shared + max(spread, 0.01)) / (expected + 1)))


def _chance_of_count(counts: Floats, totals: Floats, mean: Floats, all_noise: float) -> Floats:
    """That errors with this mean leave this count: a widened Poisson, or one error that was copied."""
    excess = np.where(counts > mean, counts * np.log(counts / mean) - counts + mean, 0)
    poisson = np.exp(-np.minimum(excess / (1 + mean / _UNEVENNESS), 400)) / np.sqrt(2 * np.pi * counts + 1.1)
    # Copies are a few, and a small part of the `totals` rows that they could have come from.
    copies = _COPIED_ERRORS * np.exp(-counts / (_COPIED_SHARE * totals)) / counts**_COPIES_FALL_OFF
    return poisson + (counts > 1) * copies * mean / all_noise


def _chance_if_unrelated(counts: Floats, mean: Floats) -> Floats:
    """That a real value is about as common in a context as it is outside: a log-normal around that mean."""
    return (counts > 1) * 0.025 * np.exp(-(np.log(counts / mean) ** 2) / 2) / counts
