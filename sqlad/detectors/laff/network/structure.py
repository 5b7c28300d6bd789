"""Search for networks: which variables are the parents of each."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from graphlib import TopologicalSorter

import numpy as np

from sqlad.arrays import Bools, Floats, Keys
from sqlad.detectors.laff.network.family import MOST_MEMBERS
from sqlad.detectors.laff.network.likelihood import Grouping, Likelihood

Parents = tuple[int, ...]
_CANDIDATES = 24
"""The closest variables that are tried as parents. More find weaker edges, and take longer."""
_WORK, _FEWEST_ROWS = 25_000_000, 3_000
"""Rows times pairs of variables: a wide table is searched on fewer rows."""
_CHANCE_GAIN, _GAIN_PER_ROW = 4.0, 0.002
"""What an edge must add, in nats. Lower keeps weaker edges, and more that are luck."""
_NO_GAIN = 1e-6
"""Rounding errors are no reason to go on."""


class Search:
    """Scores are kept, so further networks over the same rows cost less than the first."""

    def __init__(self, codes: Keys) -> None:
        """`codes` has the shape (rows, variables), with the rows in random order."""
        self.width = codes.shape[1]
        self._likelihood = Likelihood(codes[: max(_FEWEST_ROWS, _WORK // self.width**2)])
        self._edge_cost = _CHANCE_GAIN + _GAIN_PER_ROW * self._likelihood.rows
        self._steps: dict[tuple[int, Parents], Floats] = {}
        self._grouping, self._score = lru_cache(maxsize=256)(self._group), cache(self._summed_gains)
        everyone = np.ones(self.width, np.bool_)
        pairs = np.stack([self._gains(child, (), everyone) for child in range(self.width)])
        self._closest = np.argsort(-(pairs + pairs.T), axis=1, kind="stable")
        self._worth_trying = np.stack([self._closest_among(child, everyone) for child in range(self.width)])

    def climb(self) -> list[Parents]:
        """Hill climbing from the empty graph, by adding, removing and reversing edges."""
        graph: list[Parents] = [()] * self.width
        ancestors = _ancestors(graph)
        adds = np.stack([self._gains(child, (), wanted) for child, wanted in enumerate(self._worth_trying)])
        while True:
            allowed = np.where(ancestors.T, -np.inf, adds)
            child, parent = divmod(int(allowed.argmax()), self.width)
            # Removals and reversals are costly to score and seldom gain, so they wait until no edge is worth adding.
            if is_added := allowed[child, parent] > _NO_GAIN:
                changes = {child: (*graph[child], parent)}
                ancestors[ancestors[:, child].copy()] |= ancestors[parent]
            else:
                moves = self._other_moves(graph, ancestors, adds)
                gain, changes = max(moves, key=lambda move: move[0], default=(0, {}))
                if gain <= _NO_GAIN:
                    return graph
            for child, parents in changes.items():
                graph[child], adds[child] = parents, self._gains(child, parents, self._worth_trying[child])
            ancestors = ancestors if is_added else _ancestors(graph)

    def in_order(self, order: Sequence[int]) -> list[Parents]:
        """Each variable takes its best parents from among those before it."""
        graph: list[Parents] = [()] * self.width
        earlier = np.zeros(self.width, np.bool_)
        for child in order:
            candidates = self._closest_among(child, earlier)
            while (gains := self._gains(child, graph[child], candidates)).max() > 0:
                graph[child] += (int(gains.argmax()),)
            earlier[child] = True
        return graph

    def strengths(self, child: int, parents: Parents) -> list[float]:
        """What each parent adds to those before it, in nats a row."""
        steps = (self._gain(child, parents[:depth], parent) for depth, parent in enumerate(parents))
        return [(gain + self._edge_cost) / self._likelihood.rows for gain in steps]

    def _closest_among(self, child: int, allowed: Bools) -> Bools:
        chosen, closest = np.zeros(self.width, np.bool_), self._closest[child]
        chosen[closest[allowed[closest]][:_CANDIDATES]] = True
        return chosen

    def _other_moves(
        self, graph: list[Parents], ancestors: Bools, adds: Floats
    ) -> Iterator[tuple[float, dict[int, Parents]]]:
        for child, parents in enumerate(graph):
            for parent in parents:
                rest = tuple(other for other in parents if other != parent)
                removal = self._score(child, rest) - self._score(child, parents)
                yield removal, {child: rest}
                if not ancestors[list(rest), parent].any():
                    yield removal + adds[parent, child], {child: rest, parent: (*graph[parent], child)}

    def _summed_gains(self, child: int, parents: Parents) -> float:
        return sum(self._gain(child, parents[:depth], parent) for depth, parent in enumerate(parents))

    def _gain(self, child: int, parents: Parents, parent: int) -> float:
        return float(self._gains(child, parents, np.arange(self.width) == parent)[parent])

    def _gains(self, child: int, parents: Parents, wanted: Bools) -> Floats:
        """The net gain of each wanted variable as the next parent; minus infinity for the others."""
        if (child, parents) not in self._steps:
            fresh = np.full((2, self.width), np.nan if len(parents) + 1 < MOST_MEMBERS else -np.inf)
            fresh[:, [child, *parents]] = -np.inf
            self._steps[child, parents] = fresh
        gains, fallbacks = self._steps[child, parents]
        missing = np.flatnonzero(wanted & np.isnan(gains))
        if len(missing):
            gains[missing], fallbacks[missing] = self._likelihood.gains(self._grouping(child, parents), missing)
        return np.where(wanted, gains - self._edge_cost, -np.inf)

    def _group(self, child: int, parents: Parents) -> Grouping:
        if not parents:
            return self._likelihood.alone(child)
        self._gain(child, parents[:-1], parents[-1])
        fallback = self._steps[child, parents[:-1]][1, parents[-1]]
        return self._likelihood.refine(self._grouping(child, parents[:-1]), parents[-1], fallback)


def parents_first(graph: Sequence[Parents]) -> list[int]:
    return list(TopologicalSorter(dict(enumerate(graph))).static_order())


def _ancestors(graph: Sequence[Parents]) -> Bools:
    """Element (i, j) says that j is i or one of its ancestors."""
    ancestors = np.eye(len(graph), dtype=np.bool_)
    for child in parents_first(graph):
        for parent in graph[child]:
            ancestors[child] |= ancestors[parent]
    return ancestors
