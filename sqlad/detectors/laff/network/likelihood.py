"""The leave-one-out likelihood of a variable given an ordered list of parents: the score of a structure.

    score = sum over cells of n * log((n - 1 + w * coarser chance) / (context's rows - 1 + w))

Each parent refines the contexts of those before it, and a thin context falls back on its coarser one with the weight
w (Witten and Bell, 1991). So a parent with 100,000 values costs nothing where it is thin and gains where it is not,
which BIC on dense tables cannot see.
"""

from dataclasses import dataclass

import numpy as np

from sqlad.arrays import Floats, Ints, Keys, kernel
from sqlad.stats.hashing import combine, group
from sqlad.threads import parallel_map, shares_of

_WORTH_A_THREAD = 40_000
"""Rows times candidates."""
_COST_OF_A_COMBINATION = 0.6
"""In nats. It keeps out parents that multiply a table's size for next to nothing."""


@dataclass(frozen=True)
class Grouping:
    """Rows sorted by context, and within it by the child's value. A run of equal context and value is a cell."""

    order: Ints
    cell_starts: Ints
    context_starts: Ints
    """In cells. Both lists of starts end with the total."""
    chances: Floats
    """For each cell, the chance of its value with one of its rows left out."""


class Likelihood:
    def __init__(self, codes: Keys) -> None:
        """`codes` has the shape (rows, variables), with fewer than 65,536 rows."""
        patterns, firsts = group(combine(codes.T, len(codes)))
        self.rows = len(codes)
        self.weights = np.bincount(patterns).astype(np.float64)
        # Renumbered to 16 bits, which NumPy sorts in linear time.
        self.codes = np.stack([group(column.astype(np.uint64))[0] for column in codes[firsts].T]).astype(np.uint16)

    def alone(self, child: int) -> Grouping:
        values = self.codes[child]
        starts = np.concatenate([[0], np.cumsum(np.bincount(values))])
        chances = (np.bincount(values, self.weights) - 0.5) / self.rows
        return Grouping(np.argsort(values, kind="stable"), starts, np.array([0, len(starts) - 1]), chances)

    def gains(self, grouping: Grouping, candidates: Ints) -> tuple[Floats, Floats]:
        """What each candidate adds as the next parent, in nats, and the weight of the fall-back that it needs."""
        gains, weights = np.empty(len(candidates)), np.empty(len(candidates))
        in_order, size = self.weights[grouping.order], len(self.weights)

        def score(part: slice) -> None:
            _gains(
                self.codes, in_order, grouping.order, grouping.cell_starts, grouping.context_starts, grouping.chances,
                candidates[part], gains[part], weights[part], np.zeros((8, size)), np.empty((3, size), np.int64),
            )  # fmt: skip

        parallel_map(score, shares_of(len(candidates), _WORTH_A_THREAD // size + 1))
        return gains, weights

    def refine(self, grouping: Grouping, parent: int, fallback: float) -> Grouping:
        values = self.codes[parent][grouping.order]
        moved = np.argsort(values, kind="stable")
        values, order = values[moved], grouping.order[moved]
        cells = _run_numbers(grouping.cell_starts)[moved]
        cell_starts = _starts(values, cells)
        values, cells = values[cell_starts[:-1]], cells[cell_starts[:-1]]
        context_starts = _starts(values, _run_numbers(grouping.context_starts)[cells])
        counts = np.add.reduceat(self.weights[order], cell_starts[:-1])
        totals = np.repeat(np.add.reduceat(counts, context_starts[:-1]), np.diff(context_starts))
        chances = (counts - 1 + fallback * grouping.chances[cells]) / (totals - 1 + fallback)
        return Grouping(order, cell_starts, context_starts, chances)


def _run_numbers(starts: Ints) -> Ints:
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _starts(first: np.ndarray, second: np.ndarray) -> Ints:
    changes = np.ones(len(first) + 1, np.bool_)
    changes[1:-1] = (first[1:] != first[:-1]) | (second[1:] != second[:-1])
    return np.flatnonzero(changes)


@kernel
def _gains(
    codes: np.ndarray, weights: Floats, order: Ints, cell_starts: Ints, context_starts: Ints, chances: Floats,
    candidates: Ints, gains: Floats, fallbacks: Floats, floats: Floats, ints: Ints,
) -> None:  # fmt: skip
    in_cell, counts, below, totals, seen, lone = floats[0], floats[1], floats[2], floats[3], floats[4], floats[5]
    touched, context_of, entry_context = ints[0], ints[1], ints[2]
    for number in range(len(candidates)):
        values = codes[candidates[number]]
        for value in range(len(context_of)):
            context_of[value] = -1
        entries = contexts = 0
        for coarse in range(len(context_starts) - 1):
            first = contexts
            for cell in range(context_starts[coarse], context_starts[coarse + 1]):
                distinct = 0
                for at in range(cell_starts[cell], cell_starts[cell + 1]):
                    value = values[order[at]]
                    touched[distinct] = value
                    distinct += in_cell[value] == 0
                    in_cell[value] += weights[at]
                for at in range(distinct):
                    value = touched[at]
                    if context_of[value] < first:
                        context_of[value] = contexts
                        totals[contexts] = seen[contexts] = lone[contexts] = 0
                        contexts += 1
                    context, count = context_of[value], in_cell[value]
                    counts[entries], below[entries], entry_context[entries] = count, chances[cell], context
                    totals[context] += count
                    seen[context] += chances[cell]
                    lone[context] += chances[cell] * (count == 1)
                    entries += 1
                    in_cell[value] = 0

        # The fall-back's weight makes it expect as many first-time values as there are.
        novel = 0.1
        for entry in range(entries):
            novel += counts[entry] == 1 and totals[entry_context[entry]] > 1
        fallback = 1.0
        for _ in range(4):
            exposure = 0.1
            for context in range(contexts):
                if totals[context] > 1:
                    unseen = totals[context] * max(0.0, 1 - seen[context]) + lone[context]
                    exposure += unseen / (totals[context] - 1 + fallback)
            fallback = novel / exposure

        gain = -_COST_OF_A_COMBINATION * (entries - len(chances))
        for entry in range(entries):
            total = totals[entry_context[entry]]
            if total > 1:
                gain += counts[entry] * np.log(((counts[entry] - 1) / below[entry] + fallback) / (total - 1 + fallback))
        gains[number], fallbacks[number] = gain, fallback
