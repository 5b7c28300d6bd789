"""When gaps, one-offs and exceptions are faults, and not just a column's way: if others say what belongs there."""

from collections.abc import Iterator

import numpy as np

from sqlad.arrays import Bools, Floats, Ints, sums
from sqlad.laff.family import Holders, Table

_RARE = 0.002
_TOO_MANY = 0.1
_MOST_VIOLATIONS = 0.05
_ODDS = 12.0


def unexpected_gap_rate(is_gap: Bools, counts: Ints, holders: Holders) -> float:
    """The least rate at which a category's values go missing. Gaps are also suspect where there are hardly any."""
    share = counts[is_gap].sum() / max(counts.sum(), 1)
    if any(_determining_tables(is_gap, counts, holders)):
        return float(_ODDS * share)
    return float(4 * share / (1 + (share / _RARE) ** 6))


def contradicted_one_offs(counts: Ints, holders: Holders) -> Bools:
    """The values of one row each whose context is known to go with another value."""
    is_lone, contradicted = counts == 1, np.zeros(len(counts), np.bool_)
    for table, place, others in _determining_tables(is_lone, counts, holders):
        contradicted[table.codes[place, others >= 8]] = True
    return contradicted & is_lone


def _determining_tables(is_odd: Bools, counts: Ints, holders: Holders) -> Iterator[tuple[Table, int, Floats]]:
    """The tables that all but fix the other values, with how many rows hold those in each combination's context."""
    usual = counts[~is_odd].sum()
    if not 0 < counts[is_odd].sum() < _TOO_MANY * counts.sum() or _is_explained(is_odd, holders):
        return
    # Anything predicts a column that nearly always holds one value.
    if counts[~is_odd].max() > 0.8 * usual:
        return
    for table, place in holders:
        held, groups = table.counts * ~is_odd[table.codes[place]], table.groups[place]
        totals = sums(groups, held)[groups]
        tested = held * (totals > 1)
        agreeing = tested @ ((held - 1) / np.maximum(totals - 1, 1))
        if tested.sum() > 0.7 * usual and agreeing > 0.95 * tested.sum():
            yield table, place, totals


def _is_explained(is_odd: Bools, holders: Holders) -> bool:
    """Whether, in some table, the odd rows mostly share their contexts with each other."""
    for table, place in holders:
        at = is_odd[table.codes[place]]
        counts, groups = table.counts[at], table.groups[place][at]
        if counts @ ((sums(groups, counts)[groups] - 1) / (table.totals[place, at] - 1 + 1e-9)) > 0.4 * counts.sum():
            return True
    return False


def even_violation_rate(counts: Ints, holders: Holders) -> float:
    """The share of rows that break a nearly exact dependency, if they fall evenly over its contexts as errors do."""
    rates = []
    for table, place in holders if counts.max() <= 0.8 * counts.sum() else ():
        totals, usual = sums(table.groups[place], table.counts), np.zeros(table.groups[place].max(initial=-1) + 1)
        np.maximum.at(usual, table.groups[place], table.counts)
        violations, totals = (totals - usual)[totals >= 3], totals[totals >= 3]
        if totals.sum() < 0.6 * counts.sum() or violations.sum() > _MOST_VIOLATIONS * totals.sum():
            continue
        expected = totals * max(violations.sum(), 1) / totals.sum()
        if ((violations - expected) ** 2 / expected).sum() <= 1.3 * len(totals) + 6:
            rates.append(violations.sum() / totals.sum() * (violations.sum() >= 8))
    return float(min(rates, default=0))
