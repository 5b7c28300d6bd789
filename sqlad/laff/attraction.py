"""Find values that attract errors, as a form's default does."""

import numpy as np

from sqlad.arrays import Floats, sums
from sqlad.laff.family import Holders

_LARGE = 16
_FEWEST_STRAYS = 20
_FEWEST_VALUES = 10
_HIGHEST_RATE = 0.02


def attraction_rates(holders: Holders, size: int) -> Floats:
    """For each value, the rate at which others are turned into it.

    Such a value has contexts where it is at home, and strays at one low rate into those that fix many other values.
    Real exceptions come at rates that differ from context to context.
    """
    rates = np.zeros(size)
    for table, place in holders:
        values, counts, totals = table.codes[place], table.counts, table.totals[place]
        fixes = (totals >= _LARGE) & (counts >= 0.9 * totals)
        fixed_rows = sums(values, totals * fixes, size)
        if np.count_nonzero(fixed_rows) < _FEWEST_VALUES or 2 * fixed_rows.max() > fixed_rows.sum():
            continue
        groups = table.groups[place]
        stray = (sums(groups, fixes)[groups] > 0) & ~fixes
        strays = sums(values, counts * stray, size)
        exposed = fixed_rows.sum() - fixed_rows
        contexts = np.count_nonzero(fixes) - sums(values, fixes, size)
        rate = strays / np.maximum(exposed, 1)
        chi_square = sums(values, stray * counts**2 / totals, size) / np.maximum(rate, 1e-12) - strays
        at_home = sums(values, counts * (3 * counts >= totals), size)
        between = sums(values, counts * (~stray & (totals >= _LARGE) & (3 * counts < totals)), size)
        attracts = (strays >= _FEWEST_STRAYS) & (rate <= _HIGHEST_RATE)
        attracts &= (chi_square <= 2 * contexts) & (at_home >= 2 * strays) & (between <= strays)
        rates = np.maximum(rates, rate * attracts)
    return rates
