"""Whether the rest of a row goes with the value that a spelling is thought to mean.

A witness is another category that determines the column, or that it determines, by Goodman and Kruskal's tau (1954).
With its cell b, a typo of v is likelier than another, real value by

    P(b | v) / P(b)

where a b that v was never seen with gets Good and Turing's share: that of the rows whose pair occurs once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Floats, Ints, equal_neighbours, sums
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.errors import require
from sqlad.findings.proof import name_one_value
from sqlad.stats.association import tau
from sqlad.stats.hashing import KeyTable, combine, group, keys_of
from sqlad.text.gaps import are_gaps

_PROBED_ROWS = 4_000
"""That choose the witnesses. More choose more steadily, and take longer."""
_MOST_WITNESSES, _LEAST_TAU, _FEWEST_PAIRS = 3, 0.5, 20
"""More and looser witnesses speak of more values, in a larger model."""
_DETERMINES = 0.9
"""The tau from which a witness can name a value. Lower takes loose ties for dependencies."""
_MOST_SUPPORT = 4.0
"""Real relatives often share their rows' other cells too. Higher flags more of them."""


class Testimony(NamedTuple):
    """For each of some cells."""

    ratios: Floats
    """The geometric mean over the witnesses."""
    is_opposed: Bools
    """Some witness holds what the value was never seen with."""
    naming: Ints
    """The column of a witness that names the value, or -1."""


@dataclass(frozen=True)
class Witness:
    """How often the sample has each pair of a value and the witness's cell."""

    column: int
    values: pa.StringArray
    cells: pa.StringArray
    counts: Ints

    def __post_init__(self) -> None:
        require(self.counts.shape == (len(self.values),) == (len(self.cells),) and (self.counts > 0).all(), "a witness")

    @cached
    def _pairs(self) -> tuple[KeyTable, Ints, KeyTable, Floats, Floats, Bools]:
        keys, counts, pairs, known = (keys_of(self.values), keys_of(self.cells)), self.counts, KeyTable(), KeyTable()
        firsts = pairs.add(combine(keys, len(counts)))[1]
        values, cells = known.add(keys[0])[0], group(keys[1])[0]
        of_value, of_cell = sums(values, counts), sums(cells, counts)[cells]
        seen = np.clip(counts / of_value[values] * counts.sum() / of_cell, 0, _MOST_SUPPORT)
        unseen = (sums(values, counts == 1) + 0.5) / (of_value + 0.5)
        # Pairs that occur once are mostly the errors.
        others = sums(cells, counts * (counts > 1))[cells] - counts
        names = np.zeros(len(counts), np.bool_)
        if tau(values, cells, counts) >= _DETERMINES:
            names[:] = list(map(name_one_value, counts.tolist(), others.tolist()))
        return pairs, firsts, known, seen, np.append(unseen, 1), names & ~are_gaps(self.cells)

    @cached
    def follows_the_value(self) -> bool:
        """Whether the value predicts its cell, and not only the reverse."""
        return tau(group(keys_of(self.cells))[0], group(keys_of(self.values))[0], self.counts) >= _LEAST_TAU

    def ask(self, meant: pa.StringArray, cells: pa.StringArray) -> tuple[Floats, Bools, Bools]:
        """The ratios, and where it opposes and names the value."""
        pairs, firsts, known, seen, unseen, names = self._pairs
        keys = keys_of(meant), keys_of(cells)
        found = pairs.find(combine(keys, len(meant)))
        is_seen, at = found >= 0, firsts[found]
        return np.where(is_seen, seen[at], unseen[known.find(keys[0])]), ~is_seen, is_seen & names[at]


def ask_witnesses(
    witnesses: Sequence[Witness], rows: Batch, meant: pa.StringArray, blamed: Bools | None = None
) -> Testimony:
    """Cells that are absent or `blamed` say nothing."""
    logs, asked = np.zeros((2, len(rows)))
    is_opposed, naming = np.zeros(len(rows), np.bool_), np.full(len(rows), -1)
    for witness in witnesses if len(rows) else ():
        if rows.has(witness.column):
            ratios, opposes, names = witness.ask(meant, rows.text(witness.column))
            speaks = np.ones(len(rows), np.bool_) if blamed is None else ~blamed[:, witness.column]
            logs, asked = logs + speaks * np.log(ratios), asked + speaks
            is_opposed |= speaks & opposes
            naming[speaks & names & (naming < 0)] = witness.column
    return Testimony(np.exp(logs / np.maximum(asked, 1)), is_opposed, naming)


def find_witnesses(sample: Batch, categories: Sequence[int], wanted: Sequence[int]) -> dict[int, tuple[Witness, ...]]:
    """For each of `wanted`, among `categories`."""
    if not wanted:
        return {}
    probed = sample.random_rows(_PROBED_ROWS)
    codes = np.stack([group(sample.keys(column)[probed])[0] for column in categories])
    taus = np.zeros((len(codes), len(codes)))
    for given, own in enumerate(codes):
        one, other = equal_neighbours(own)
        if len(one) >= _FEWEST_PAIRS:
            agree, by_chance = ((codes[:, one] == codes[:, rows]).mean(axis=1) for rows in (other, np.sort(other)))
            taus[given] = (agree - by_chance) / np.maximum(1 - by_chance, _FEWEST_PAIRS / len(one))
    np.fill_diagonal(taus, 0)
    found = {}
    for column in wanted:
        ties = np.maximum(taus, taus.T)[categories.index(column)]
        chosen = [categories[at] for at in np.argsort(-ties, kind="stable")[:_MOST_WITNESSES] if ties[at] >= _LEAST_TAU]
        found[column] = tuple(_count_pairs(sample, column, other) for other in chosen)
    return found


def _count_pairs(sample: Batch, column: int, other: int) -> Witness:
    numbers, firsts = group(combine([sample.keys(column), sample.keys(other)], len(sample)))
    return Witness(other, sample.text(column).take(firsts), sample.text(other).take(firsts), np.bincount(numbers))
