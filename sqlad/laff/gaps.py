"""When a gap is a fault, and not just a column's way."""

from collections.abc import Sequence

from sqlad.arrays import Bools, Ints, sums
from sqlad.laff.family import Table

_RARE = 0.002
_TOO_MANY = 0.1
_ODDS = 12.0


def unexpected_gap_rate(is_gap: Bools, counts: Ints, holders: Sequence[tuple[Table, int]]) -> float:
    """The least rate at which a category's values go missing. `holders` are its tables, with its place in each.

    Gaps are suspect in a column that nearly never has one, or if other columns say what is missing and not why.
    """
    share = counts[is_gap].sum() / max(counts.sum(), 1)
    if 0 < share < _TOO_MANY and _is_determined(is_gap, counts, holders) and not _is_explained(is_gap, holders):
        return float(_ODDS * share)
    return float(4 * share / (1 + (share / _RARE) ** 3))


def _is_determined(is_gap: Bools, counts: Ints, holders: Sequence[tuple[Table, int]]) -> bool:
    filled = counts[~is_gap].sum()
    if counts[~is_gap].max(initial=0) > 0.8 * filled:
        return False
    for table, place in holders:
        held, groups = table.counts * ~is_gap[table.codes[place]], table.groups[place]
        totals = sums(groups, held)[groups]
        held, totals = held[totals > 1], totals[totals > 1]
        if held.sum() > 0.7 * filled and (held * (held - 1) / (totals - 1)).sum() > 0.95 * held.sum():
            return True
    return False


def _is_explained(is_gap: Bools, holders: Sequence[tuple[Table, int]]) -> bool:
    """Whether, in some table, a gap's fellow rows mostly have one too."""
    for table, place in holders:
        at = is_gap[table.codes[place]]
        gaps, totals = table.counts[at], table.totals[place, at]
        if (gaps * (gaps - 1) / (totals - 1 + 1e-9)).sum() > 0.4 * gaps.sum():
            return True
    return False
