"""How far one category determines another, by Goodman and Kruskal's tau (1954).

tau = (P(two rows of one context have one value) - P(any two rows do)) / (1 - P(any two rows do))
"""

import numpy as np

from sqlad.arrays import Ints, sums


def tau(values: np.ndarray, contexts: np.ndarray, counts: Ints) -> float:
    """From distinct pairs and their counts. Each row is left out of its own, so thin contexts prove nothing.

    >>> tau(np.array([0, 1]), np.array([0, 1]), np.array([5, 5])), tau(np.array([0, 1]), np.array([0, 1]), np.ones(2))
    (1.0, 0.0)
    """
    totals = sums(contexts, counts)[contexts]
    tested = counts * (totals > 1) / max(counts[totals > 1].sum(), 1)
    by_chance = (sums(values, tested) ** 2).sum()
    return float((tested @ ((counts - 1) / np.maximum(totals - 1, 1)) - by_chance) / max(1 - by_chance, 1e-9))
