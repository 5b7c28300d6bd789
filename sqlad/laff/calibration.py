"""Learn the calibrated rule. Error rates say which counts to trust, and the trusted counts show the errors."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Codes, Floats, Ints
from sqlad.columns.hashing import combine, group
from sqlad.laff.calibrated import CalibratedRule, Judge
from sqlad.laff.family import Family, Network, Table
from sqlad.laff.networks import Networks
from sqlad.laff.rates import ErrorRates
from sqlad.laff.smoothing import SURENESS, FamilyFit
from sqlad.laff.tune import T
from sqlad.laff.typos import Spelling
from sqlad.laff.variables import Variable

_ROUNDS = T("rounds", 4)
_FEWEST_ROWS = 3_000
_SAMPLED_CELLS = 300_000
_FIRST_ROUND_CELLS = 60_000
"""At the first guess of the rates, many rows are doubtful and slow to judge."""


class Counted(NamedTuple):
    """Networks whose tables are counted, but not yet smoothed."""

    variables: tuple[Variable, ...]
    counts: Sequence[Ints]
    fits: Sequence[FamilyFit]
    complete: Sequence[bool]
    networks: tuple[Network, ...]

    def smoothed(self, rates: Sequence[Floats], settled: bool = True) -> Networks:
        pairs = zip(self.fits, self.complete, strict=True)
        families = tuple(Family(fit.members, fit.fit(rates, settled), is_complete) for fit, is_complete in pairs)
        return Networks(self.variables, families, self.networks)


def calibrate(
    counted: Counted, spellings: tuple[Spelling | None, ...], sample: Codes, rows: int
) -> tuple[Networks, CalibratedRule]:
    """`sample` has the shape (rows, variables), in random order."""
    rates = _first_guess(counted, rows)
    for turn in range(_ROUNDS):
        if turn == _ROUNDS // 2:
            # Errors in a column of few values are hard to see unless expected, so it starts again from its peers.
            typical = np.median([rate.shares for rate in rates], axis=0)
            for rate in rates:
                rate.raise_swaps_to(typical)
        rule = CalibratedRule(tuple(rate.by_value for rate in rates), spellings)
        cells = _SAMPLED_CELLS if turn else _FIRST_ROUND_CELLS
        judge = Judge(counted.smoothed(rule.rates, settled=False), rule)
        _update(rates, counted, judge, sample[: max(cells // len(rates), _FEWEST_ROWS)])
    rule = CalibratedRule(tuple(rate.by_value for rate in rates), spellings)
    return counted.smoothed(rule.rates), rule


def _first_guess(counted: Counted, rows: int) -> list[ErrorRates]:
    holders: list[list[tuple[Table, int]]] = [[] for _ in counted.variables]
    for fit in counted.fits:
        for table in fit.tables[1:]:
            for place in range(len(table.codes)):
                holders[fit.members[place]].append((table, place))
    return [
        ErrorRates(variable, counts, rows, held)
        for variable, counts, held in zip(counted.variables, counted.counts, holders, strict=True)
    ]


def _update(rates: Sequence[ErrorRates], counted: Counted, judge: Judge, sample: Codes) -> None:
    numbers, firsts = group(combine(sample.T, len(sample)))
    patterns = sample[firsts]
    judged = judge.judge_codes(patterns)
    row_odds = np.bincount(judged.rows, judged.odds, len(patterns))[judged.rows]
    plain_odds = np.minimum(row_odds, judged.by_one_table)
    errors = judged.odds * (1 - judged.typo_shares) / (1 + row_odds) * (plain_odds / (1 + plain_odds)) ** SURENESS
    errors *= np.bincount(numbers)[judged.rows]
    in_tables = np.zeros(len(rates))
    for fit in counted.fits:
        # A table with bins takes a number across an edge for an error, so only those of categories are asked.
        width = len(list(takewhile(lambda member: not counted.variables[member].is_binned, fit.members)))
        np.maximum.at(in_tables, list(fit.members), fit.errors[:width].max(axis=0, initial=0))
    for variable, rate in enumerate(rates):
        mine = judged.variables == variable
        values = patterns[judged.rows[mine], variable]
        rate.update(values, errors[mine], len(sample), in_tables[variable])
