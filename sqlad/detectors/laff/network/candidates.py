"""The values worth trying in a cell: all of a short list, else those seen beside the row's other values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Codes, Ints, inlined, kernel, ranks_in_runs
from sqlad.detectors.laff.network.family import Family, summed
from sqlad.threads import with_checkpoints

SHORT_LIST = 128
"""Up to this many values are all tried. More miss fewer repairs, and take longer."""
_PER_NEIGHBOUR, _COMMONEST = 24, 8
"""What is tried of a longer list, with the same trade-off."""


class Candidates(NamedTuple):
    sizes: Codes
    link_starts: Ints
    links: Ints
    """For each variable with many values, its neighbours: (the neighbour, where its codes begin in `starts`)."""
    starts: Ints
    values: Codes
    room: int
    """The most that one cell can have."""


def build_candidates(families: Sequence[Family], sizes: Codes) -> Candidates:
    pairs: dict[tuple[int, int], tuple[Codes, Ints]] = {}
    for family in families:
        for place, variable in enumerate(family.members):
            for other, neighbour in enumerate(family.members):
                if sizes[variable] > SHORT_LIST and other != place and 0 in (place, other):
                    table = family.levels[max(place, other)].table
                    pairs.setdefault((variable, neighbour), (table.codes[[place, other]], table.counts))
    links, starts, values = [], [np.zeros(1, np.int64)], [np.empty(0, np.int32)]
    offset = 0
    for (_, neighbour), pair in with_checkpoints(sorted(pairs.items())):
        kept, beside = _commonest_beside(*pair)
        links.append((neighbour, offset))
        starts.append(starts[-1][-1] + np.cumsum(np.bincount(beside, minlength=sizes[neighbour])))
        values.append(kept)
        offset += sizes[neighbour]
    degrees = np.bincount([variable for variable, _ in pairs], minlength=len(sizes))
    return Candidates(
        sizes, np.concatenate([[0], np.cumsum(degrees)]), np.array(links, np.int64).reshape(-1, 2),
        np.concatenate(starts), np.concatenate(values), SHORT_LIST + _PER_NEIGHBOUR * int(degrees.max()),
    )  # fmt: skip


def _commonest_beside(codes: Codes, counts: Ints) -> tuple[Codes, Codes]:
    pairs = summed(codes, counts)
    values, beside = pairs.codes[:, np.lexsort((-pairs.counts, pairs.codes[1]))]
    kept = ranks_in_runs(beside) < _PER_NEIGHBOUR
    return values[kept], beside[kept]


@inlined
def add_once(found: Codes, count: int, value: int) -> int:
    for at in range(count):
        if found[at] == value:
            return count
    found[count] = value
    return count + 1


@inlined
def list_candidates(candidates: Candidates, variable: int, row: Codes, found: Codes) -> int:
    """Write the candidates to `found` and return how many there are. Codes run from the commonest value down."""
    size = candidates.sizes[variable]
    count = size if size <= SHORT_LIST else _COMMONEST
    for value in range(count):
        found[value] = value
    for link in range(candidates.link_starts[variable], candidates.link_starts[variable + 1]):
        neighbour, offset = candidates.links[link, 0], candidates.links[link, 1]
        if 0 <= row[neighbour] < candidates.sizes[neighbour]:
            for at in range(candidates.starts[offset + row[neighbour]], candidates.starts[offset + row[neighbour] + 1]):
                count = add_once(found, count, candidates.values[at])
    return count


@kernel
def list_for_rows(candidates: Candidates, variable: int, rows: Codes, found: Codes) -> None:
    for row in range(len(rows)):
        list_candidates(candidates, variable, rows[row], found[row])
