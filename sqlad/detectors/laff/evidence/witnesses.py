"""What each other cell of a row says of a category's value, by the exact counts of the two columns' pairs.

A witness is another category that shares a stored table with the target. It determines the target if their `tau` is
near 1. So a postcode determines a city, while a continent does not determine a country, even where it has only one.
"""

from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Codes, Ints, sums
from sqlad.caching import cached
from sqlad.detectors.laff.network.family import Table, summed
from sqlad.detectors.laff.network.networks import Networks
from sqlad.detectors.spelling import Spelling
from sqlad.findings.proof import name_one_value
from sqlad.stats.association import tau
from sqlad.stats.hashing import KeyTable, combine

_DETERMINES = 0.9
"""The least tau. Lower puts up with dirtier columns, and takes more loose ties for dependencies."""
_UNUSUAL_ROWS = 0.05
"""The share of a column's rows whose values, the rarest, are unusual. Higher excuses more pairs of errors."""


class Testimony(NamedTuple):
    """What the training rows that share one other cell of a row hold in the target."""

    tau: float
    """Zero if that cell is a gap."""
    named: int
    """The code of the one value that they name, or -1."""
    agree: int
    """How many hold their commonest value."""
    copies: int
    """How many hold the row's own value."""


class Witness:
    """Arrays by the witness's code have two more places, which are empty: for a new value and for an unknown one."""

    def __init__(self, networks: Networks, target: int, variable: int, table: Table, misspelled: Codes) -> None:
        self.variable, size = variable, networks.sizes[variable] + 2
        (values, contexts), counts = table.codes, table.counts
        self._pairs, self._copies = KeyTable(combine([values, contexts], len(counts))), np.append(counts, 0)
        filled = counts * ~networks.variables[target].gaps[values]
        self.is_gap = np.append(networks.variables[variable].gaps, [False, False])
        self.commonest, self.agree = np.zeros((2, size), np.int64)
        order = np.lexsort((-values, filled))
        self.commonest[contexts[order]], self.agree[contexts[order]] = values[order], filled[order]
        trusted = filled * ~np.isin(values, misspelled)
        self.others = sums(contexts, trusted * (values != self.commonest[contexts]), size).astype(np.int64)
        self.tau = tau(values, contexts, trusted * ~self.is_gap[contexts])

    def copies(self, values: Codes, contexts: Codes) -> Ints:
        return self._copies[self._pairs.find(combine([values, contexts], len(values)))]


class Witnesses:
    """Codes have the shape (cells, variables): a row for each cell in question, with -1 for a cell not to be asked."""

    def __init__(self, networks: Networks, spellings: tuple[Spelling | None, ...]) -> None:
        self._networks, self._spellings = networks, spellings
        self._known: dict[int, list[Witness]] = {}

    def testimonies(self, target: int, codes: Codes) -> list[list[Testimony]]:
        """For each row, what every witness says."""
        said: list[list[Testimony]] = [[] for _ in codes]
        for witness in self._of(target):
            contexts = codes[:, witness.variable]
            copies = witness.copies(codes[:, target], contexts)
            # A row is no evidence against its own repair.
            others = np.maximum(witness.others[contexts] - (copies > 0), 0)
            parts = witness.commonest[contexts], witness.agree[contexts], others, copies, witness.is_gap[contexts]
            for row, (value, agree, other, own, is_gap) in zip(said, np.stack(parts, axis=1).tolist(), strict=True):
                named = value if name_one_value(agree, other) else -1
                row.append(Testimony(0.0 if is_gap else witness.tau, named, agree, own))
        return said

    def determining(self, target: int, codes: Codes) -> list[list[Testimony]]:
        return [[one for one in row if one.tau >= _DETERMINES] for row in self.testimonies(target, codes)]

    def have_a_place(self, target: int) -> Bools:
        """For each value and a new one, whether it is the usual value of some rows that determine it."""
        placed = np.zeros(self._networks.sizes[target] + 1, np.bool_)
        for witness in self._of(target):
            if witness.tau >= _DETERMINES:
                placed[witness.commonest[(witness.agree > 1) & ~witness.is_gap]] = True
        return placed

    def are_new_things(self, codes: Codes, rows: Ints, targets: Ints) -> Bools:
        """Whether each cell and another are unusual, go only with each other, and no third cell says otherwise.

        Here `codes` has each row once, and the cells are given by `rows` and `targets`.
        """
        are_new = np.zeros(len(rows), np.bool_)
        offsets, is_unusual = self._unusual
        cells = np.flatnonzero(is_unusual[offsets[targets] + codes[rows, targets]])
        unusual = is_unusual[offsets + codes[rows[cells]]]
        in_company = unusual.sum(axis=1) > 1
        cells, unusual = cells[in_company], unusual[in_company]
        for target in np.unique(targets[cells]).tolist():
            mine = targets[cells] == target
            own = codes[rows[cells[mine]]]
            agrees = np.zeros(len(own), np.bool_)
            for witness in self._of(target):
                other = witness.variable
                asked = np.flatnonzero(unusual[mine, other])
                if len(asked) and self._are_tied(target, witness):
                    values, contexts = own[asked, target], own[asked, other]
                    fewer = np.minimum(self.counts[target][values], self.counts[other][contexts])
                    agrees[asked] |= witness.copies(values, contexts) == fewer
            if agrees.any():
                said = zip(self.determining(target, own[agrees]), own[agrees, target].tolist(), strict=True)
                are_new[cells[mine][agrees]] = [all(one.named in (-1, value) for one in row) for row, value in said]
        return are_new

    @cached
    def counts(self) -> list[Ints]:
        """Of each variable's values, and last of a new one."""
        return [np.append(counts, 0) for counts in self._networks.counts]

    @cached
    def _unusual(self) -> tuple[Ints, Bools]:
        """Where each variable's code 0 lies in the second array. The place before it stands for an unknown value."""
        parts = []
        for variable, counts in zip(self._networks.variables, self._networks.counts, strict=True):
            ascending = np.sort(counts)
            as_rare = np.append(0, ascending.cumsum())[ascending.searchsorted(np.append(counts, 1), "right")]
            is_unusual = (as_rare <= _UNUSUAL_ROWS * counts.sum()) & ~np.append(variable.gaps, False)
            parts.append(np.append(False, is_unusual & (not variable.is_binned)))
        return 1 + np.cumsum([0, *map(len, parts[:-1])]), np.concatenate(parts)

    def _are_tied(self, target: int, witness: Witness) -> bool:
        reverse = next(other for other in self._of(witness.variable) if other.variable == target)
        return max(witness.tau, reverse.tau) >= _DETERMINES

    def _of(self, target: int) -> list[Witness]:
        if target not in self._known:
            networks, spelling = self._networks, self._spellings[target]
            misspelled = spelling.wrong if spelling else np.empty(0, np.int32)
            linked = {member for family in networks.families if target in family.members for member in family.members}
            categories = [other for other in sorted(linked - {target}) if not networks.variables[other].is_binned]
            self._known[target] = [
                Witness(networks, target, other, _count_pairs(networks, target, other), misspelled)
                for other in categories
            ]
        return self._known[target]


def _count_pairs(networks: Networks, target: int, witness: int) -> Table:
    """The pairs of the two variables' codes and their counts, from the stored table that has counted most rows."""
    tables = [
        (family.levels[max(places)].table, places)
        for family in networks.families
        if {target, witness} <= set(family.members)
        for places in [[family.members.index(target), family.members.index(witness)]]
    ]
    table, places = max(tables, key=lambda held: (held[0].counts.sum(), -len(held[0].counts)))
    return summed(table.codes[places], table.counts)
