"""Find, in a sample, the columns that may determine another.

Pairs of rows that share the determinants' values are compared in every other column, which gives Goodman and Kruskal's
tau (1954) at the cost of one sort for each column:

    tau = (P(such a pair agrees) - P(any pair does)) / (1 - P(any pair does))
"""

from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Codes, Floats, Keys, equal_neighbours

_PAIRS, _FEWEST_PAIRS = 2_000, 15
"""More find rarer dependencies and take longer. Fewer agree by chance too often."""
_FEWEST_TELLING = 8
"""Pairs that agree beyond chance. Fewer take more coincidences for dependencies."""
_LEAST_TAU = 0.2
"""With 40% of a column wrong, about a third of its pairs still agree. Lower weighs more loose ties, for nothing."""
NEARLY_EXACT = 0.8
"""The tau from which a dependency is counted over all rows, even if the sample gives it no vote."""
_COMBINED_TAU = 0.9
"""Of two determinants together. There are many such pairs, and lower lists more that hold by luck."""
_NEAR_THE_BEST = 0.6
"""Of the best determinant's tau. Lower gives more witnesses, and looser ones."""
_MOST_DETERMINANTS = 4
"""Of one column. More give more witnesses, and a larger, slower model."""
_MOST_COMBINED = 60
"""The columns that are also tried two at a time, in cubic time."""


class Candidate(NamedTuple):
    members: tuple[int, ...]
    """The dependent, then the determinants, as rows of the codes."""
    tau: float
    is_near_the_best: bool = True
    """If not it gets no vote, but can still contradict another dependency's exceptions."""


def find_candidates(codes: Codes, is_measure: Bools) -> list[Candidate]:
    """`codes` has the shape (columns, rows), with the rows in random order and -1 for a gap.

    A measure is not tried beside a second determinant, since what it fixes there is an identity.
    """
    width, by_row = len(codes), np.ascontiguousarray(codes.T)
    taus, reach, combined = np.zeros((width, width)), np.zeros(width), np.zeros((3, width))
    for one in range(width):
        pairs = equal_neighbours(codes[one] + 1)
        pairs = pairs[:, codes[one, pairs[0]] >= 0]
        reach[one] = pairs.shape[1]
        first, second = by_row[pairs[:, np.argsort(pairs[0])[:: pairs.shape[1] // _PAIRS + 1]]]
        # Rows that are taken in another order agree by chance.
        others = np.roll(second, len(second) // 2 + 1, axis=0)
        agree, filled = (first == second) & (first >= 0), (first >= 0) & (second >= 0)
        lucky, possible = (first == others) & (first >= 0), (first >= 0) & (others >= 0)
        marks = [_packed(each) for each in (agree, filled, lucky, possible)]
        taus[one] = _tau(*map(_count, marks))
        if width <= _MOST_COMBINED and not is_measure[one]:
            both = _tau(*(_count(marks[0][:, None] & each) for each in marks))
            both[one], both[is_measure], both[:, one], both[np.diag_indices(width)] = 0, 0, 0, 0
            better = both.max(axis=0) > combined[0]
            combined[:, better] = np.array([both.max(axis=0), np.full(width, one), both.argmax(axis=0)])[:, better]
    np.fill_diagonal(taus, 0)
    found = []
    for dependent, own in enumerate(taus.T):
        # A column that seldom repeats speaks of few rows, however exact it is.
        worth = own * np.sqrt(reach)
        best = np.argsort(-worth, kind="stable")[:_MOST_DETERMINANTS]
        near = _NEAR_THE_BEST * own[best].max()
        found += [Candidate((dependent, at), own[at], own[at] >= near) for at in best.tolist() if own[at] >= _LEAST_TAU]
        tau, *two = combined[:, dependent].tolist()
        if tau >= _COMBINED_TAU and own.max() < NEARLY_EXACT:
            found.append(Candidate((dependent, *sorted(map(int, two))), tau))
    return found


def _packed(marks: Bools) -> Keys:
    """From the shape (pairs, columns) to (columns, words), with a bit for each pair."""
    return np.ascontiguousarray(np.packbits(np.pad(marks.T, ((0, 0), (0, -len(marks) % 64))), axis=1)).view(np.uint64)


def _count(bits: Keys) -> Floats:
    return np.asarray(np.bitwise_count(bits).sum(axis=-1), np.float64)


def _tau(agreeing: Floats, pairs: Floats, lucky: Floats, possible: Floats) -> Floats:
    """Less a standard error, so that few pairs do not win by luck."""
    chance = lucky / np.maximum(possible, 1)
    telling = pairs * (1 - chance)
    tau = (agreeing - chance * pairs) / np.maximum(telling, 1)
    error = np.sqrt(pairs - agreeing + 1) / np.maximum(telling, 1)
    return (tau - error) * ((pairs >= _FEWEST_PAIRS) & (tau * telling >= _FEWEST_TELLING))
