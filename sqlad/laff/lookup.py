"""All families of a model in flat arrays, and the chance of a value given its parents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqlad.arrays import Codes, Floats, Ints, Keys, tight_kernel
from sqlad.columns.hashing import KeyTable, combine, find, fold
from sqlad.laff.family import Family, Weights

_CHILD = 1 << 32
"""Added to the child's code in a key, which tells a combination from a context with one more parent."""


class Lookup(NamedTuple):
    """Contexts and combinations are numbered by one table of keys."""

    slots: Codes
    held: Keys
    numbers: Floats
    """A context's trusted rows, escape weight, escape per thinness and carry (with no parent, the sum of the
    roots of its counts); a combination's `trusted`,
    `trusted_by_others`, thinness and count."""
    doubt: NDArray[np.uint8]
    members: Codes
    """Shape (families, most members)."""
    widths: Codes
    starts: Ints
    """Shape (families, most members): the number of each level's first combination."""


def build_lookup(families: Sequence[Family]) -> Lookup:
    widths = np.array([len(family.members) for family in families], np.int32)
    members, starts = np.zeros((len(families), widths.max()), np.int32), np.zeros((len(families), widths.max()), int)
    keys: list[Keys] = []
    numbers: list[Floats | Weights] = []
    doubt: list[NDArray[np.uint8]] = []
    size = 0
    for number, family in enumerate(families):
        members[number, : widths[number]] = family.members
        for depth, level in enumerate(family.levels):
            table, fit = level.table, level.smoothing
            context = [np.full(len(table.counts), number), *table.codes[1:]]
            keys.append(combine([*context, table.codes[0].astype(np.int64) + _CHILD], len(table.counts)))
            numbers.append(np.stack([fit.trusted, fit.trusted_by_others, fit.thinness, table.counts], axis=1))

            rows = np.bincount(table.contexts, fit.trusted)
            context_keys = np.empty(len(rows), np.uint64)
            context_keys[table.contexts] = combine(context, len(table.counts))
            escape = fit.escape + fit.escape_per_thinness * np.bincount(table.contexts, fit.thinness)
            keys.append(context_keys)
            last = fit.carry if depth else np.sqrt(fit.trusted, dtype=np.float64).sum()
            numbers.append(np.stack(np.broadcast_arrays(rows, escape, fit.escape_per_thinness, last), axis=1))
            doubt += [fit.doubt, np.zeros(len(rows), np.uint8)]
            starts[number, depth] = size
            size += len(table.counts) + len(rows)
    index = KeyTable(np.concatenate(keys))
    return Lookup(index.slots, index.held, np.concatenate(numbers), np.concatenate(doubt), members, widths, starts)


@tight_kernel
def combination(lookup: Lookup, family: int, width: int, row: Codes) -> int:
    """The number of the row's combination of the family's first `width` members, or -1."""
    key = fold(np.uint64(0), np.uint64(family))
    for place in range(1, width):
        key = fold(key, np.uint64(row[lookup.members[family, place]]))
    return find(lookup.slots, lookup.held, fold(key, np.uint64(row[lookup.members[family, 0]] + _CHILD)))


@tight_kernel
def chance(lookup: Lookup, family: int, row: Codes, own: Codes) -> float:
    """The chance of the child's value in `row` given its parents, with one copy of `own` left out of the counts.

    Each level mixes its own frequencies (`here`) with what it takes over from the levels before (`carried`).
    The first parent falls back on the square roots of the child's counts, because the values that are new to a
    context are rare ones more often than their counts suggest.

    For a value that no other row holds, this is the chance of any new value.
    """
    slots, held, numbers = lookup.slots, lookup.held, lookup.numbers
    value, own_value = row[lookup.members[family, 0]], own[lookup.members[family, 0]]
    key, could_hold_own = fold(np.uint64(0), np.uint64(family)), own_value >= 0
    here, here_mass, carried, carried_mass, flattened = 1.0, 1.0, 0.0, 0.0, 0.0
    for place in range(lookup.widths[family]):
        if place:
            parent = lookup.members[family, place]
            key = fold(key, np.uint64(row[parent]))
            could_hold_own = could_hold_own and row[parent] == own[parent]
        context = find(slots, held, key)
        if context < 0:
            break
        rows, escape = numbers[context, 0], numbers[context, 1]
        entry = find(slots, held, fold(key, np.uint64(value + _CHILD)))
        count = numbers[entry, 0] if entry >= 0 else 0.0
        if could_hold_own:
            mine = entry if value == own_value else find(slots, held, fold(key, np.uint64(own_value + _CHILD)))
            if mine >= 0:
                rows += numbers[mine, 1] - numbers[mine, 0]
                if numbers[mine, 3] == 1:
                    escape = max(escape - numbers[context, 2] * numbers[mine, 2], 1e-6 * escape)
                if mine == entry:
                    count = numbers[mine, 1]
        if rows < 1e-4:
            break
        if place == 0:
            here = 0.0 if count > 0 else 1.0
            flattened = np.sqrt(count) / numbers[context, 3] * rows / (rows + escape)
        elif place == 1:
            here = flattened
        share = escape / (rows + escape)
        kept = max(share, numbers[context, 3]) if place else 0.0
        carried, carried_mass = share * here + kept * carried, share * here_mass + kept * carried_mass
        here, here_mass = count / (rows + escape), 1 - share
    return max((here + carried) / (here_mass + carried_mass), 1e-30)


@tight_kernel
def chances(lookup: Lookup, family: int, rows: Codes, owns: Codes, own_rows: Ints, out: Floats) -> None:
    for row in range(len(rows)):
        out[row] = chance(lookup, family, rows[row], owns[own_rows[row]])
