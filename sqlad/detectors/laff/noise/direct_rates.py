"""The error rates that are read straight off the tables: of gaps, exceptions and a form's default.

They are faults, and not just a column's way, if other columns say what belongs there and none says why it is not.
"""

from collections.abc import Sequence

import numpy as np

from sqlad.arrays import Bools, Floats, Ints, sums
from sqlad.detectors.laff.network.family import Holders
from sqlad.detectors.laff.network.variables import Variable
from sqlad.text.gaps import RARE_GAPS

_TOO_MANY = 0.1
"""The share of gaps up to which they are suspect if other columns fill them. Higher flags more."""
_RARE_ODDS, _ODDS = 4.0, 12.0
"""That a gap of each sort is an error. Higher blames it before its neighbours."""
_MOST_VIOLATIONS, _MOST_FLAG_VIOLATIONS = 0.05, 0.01
"""The share of rows that may break a dependency. Higher finds dirtier columns, and takes habits for rules."""
_FEWEST_CASES = 8
"""Fewer rows break a rule by chance too often."""
_CONSTANT, _COVERED, _EXACT = 0.8, 0.7, 0.95
"""The shares of rows that make a value the only one, and that a dependency must reach and hold in. Lower flags more."""
_CLUSTERED = 0.4
"""Odd rows with this share of odd ones in their contexts have a reason. Lower excuses more."""
_FEWEST_STRAYS, _FEWEST_CONTEXTS, _TIMES_THE_MEDIAN, _HIGHEST_RATE = 20, 10, 10, 0.02
"""A default's rows and contexts, and its least and most size. Wider takes more real catch-alls for defaults."""
_HOME, _FIXING = 3, 0.9
"""The rows of a default's own context, and the share by which other values fix theirs. Lower finds more."""
_FEW_FLAGS, _IN_TWO_VALUES = 6, 0.99
"""Beyond so many flags, rules among them are trusted less. A flag may have a few stray values."""


def unexpected_gap_rate(is_gap: Bools, counts: Ints, holders: Holders) -> float:
    """The least rate at which a category's values go missing. Gaps are also suspect where there are hardly any."""
    share = counts[is_gap].sum() / max(counts.sum(), 1)
    if _are_filled_by_others(is_gap, counts, holders):
        return float(_ODDS * share)
    return float(_RARE_ODDS * share / (1 + (share / RARE_GAPS) ** 6))


def _are_filled_by_others(is_odd: Bools, counts: Ints, holders: Holders) -> bool:
    """Whether some table all but fixes the other values."""
    usual = counts[~is_odd].sum()
    if not 0 < counts[is_odd].sum() < _TOO_MANY * counts.sum() or _is_explained(is_odd, holders):
        return False
    # Anything predicts a column that nearly always holds one value.
    if counts[~is_odd].max() > _CONSTANT * usual:
        return False
    for table, place in holders:
        held, groups = table.counts * ~is_odd[table.codes[place]], table.groups[place]
        totals = sums(groups, held)[groups]
        tested = held * (totals > 1)
        agreeing = tested @ ((held - 1) / np.maximum(totals - 1, 1))
        if tested.sum() > _COVERED * usual and agreeing > _EXACT * tested.sum():
            return True
    return False


def _is_explained(is_odd: Bools, holders: Holders) -> bool:
    """Whether, in some table, the odd rows mostly share their contexts with each other."""
    for table, place in holders:
        at = is_odd[table.codes[place]]
        counts, groups = table.counts[at], table.groups[place][at]
        odd_shares = (sums(groups, counts)[groups] - 1) / (table.totals[place, at] - 1 + 1e-9)
        if counts @ odd_shares > _CLUSTERED * counts.sum():
            return True
    return False


def even_violation_rate(counts: Ints, holders: Holders, is_flag: bool) -> float:
    """The share of rows that break a nearly exact dependency, if they fall evenly over its contexts as errors do."""
    rates, most = [], _MOST_FLAG_VIOLATIONS if is_flag else _MOST_VIOLATIONS
    for table, place in holders if counts.max() <= _CONSTANT * counts.sum() else ():
        totals = sums(table.groups[place], table.counts)
        usual = np.zeros(len(totals), np.int64)
        np.maximum.at(usual, table.groups[place], table.counts)
        violations, totals = (totals - usual)[totals >= 3], totals[totals >= 3]
        if totals.sum() < 0.6 * counts.sum() or violations.sum() > most * totals.sum():
            continue
        expected = totals * max(violations.sum(), 1) / totals.sum()
        if ((violations - expected) ** 2 / expected).sum() <= 1.3 * len(totals) + 6:
            rates.append(violations.sum() / totals.sum() * (violations.sum() >= _FEWEST_CASES))
    return float(min(rates, default=0))


def default_rates(holders: Holders, counts: Ints) -> Floats:
    """For each value in a column of many rare ones, the rate at which others are turned into it.

    The other values fix a second column, as zip codes do their state, and this one is strewn evenly over it.
    It must also have a home, or it could be a real catch-all such as 'other'.
    """
    size, rows = len(counts), counts.sum()
    may_be = (counts >= max(_FEWEST_STRAYS, _TIMES_THE_MEDIAN * np.median(counts))) & (counts <= _HIGHEST_RATE * rows)
    is_strewn, has_home = np.zeros((2, size), np.bool_)
    for table, place in holders if may_be.any() else ():
        values, held, totals = table.codes[place], table.counts, table.totals[place]
        has_home[values[(held >= _HOME) & (held == totals)]] = True
        if len(table.codes) > 2:
            continue
        contexts, is_fixing = (
            np.bincount(values, minlength=size),
            sums(values, held > _FIXING * counts[values], size) > 0,
        )
        is_wide = contexts >= _FEWEST_CONTEXTS
        if counts[is_fixing & (counts > 1)].sum() > _FIXING * counts[counts > 1].sum():
            chi_square = sums(values, held**2 / totals, size) * rows / np.maximum(counts, 1) - counts
            is_strewn |= is_wide & ~is_fixing & (chi_square <= 2 * (table.groups[place].max() + 1))
    return (may_be & is_strewn & has_home) * counts / rows


def is_flag(variable: Variable, counts: Ints) -> bool:
    """Whether it has two values. A rule about one that has real exceptions looks like a rule that errors break."""
    return not variable.is_binned and bool(counts[:2].sum() >= _IN_TWO_VALUES * counts.sum())


def caution(members: Sequence[int], flags: Bools) -> float:
    """How much likelier a real exception is in a table of these members. Among many flags, many rules hold by luck."""
    return max(1.0, flags.sum() / _FEW_FLAGS) if flags[list(members)].all() else 1.0
