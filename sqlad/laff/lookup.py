"""All families of a model in flat arrays, and the chance of a value given its parents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqlad.arrays import Codes, Floats, Ints, Keys, tight_kernel
from sqlad.columns.hashing import KeyTable, combine, find, fold, fold_all
from sqlad.laff.family import MOST_MEMBERS, Family, Table, Weights, members_of
from sqlad.threads import each

_CHILD = 1 << 32
"""Added to the child's code in a key, which tells a combination from a context with one more parent."""


class Lookup(NamedTuple):
    """Contexts and combinations are numbered by one table of keys."""

    slots: Codes
    held: Keys
    numbers: Weights
    """A context's trusted rows, escape weight, escape per thinness and carry (with no parent, the sum of the
    roots of its counts); a combination's `trusted`,
    `trusted_by_others`, thinness and count."""
    doubt: NDArray[np.uint8]
    members: Codes
    widths: Codes
    starts: Ints
    """Shape (families, most members): the number of each level's first combination."""


class Index(NamedTuple):
    """The part of a `Lookup` that no weight changes."""

    keys: KeyTable
    starts: Ints
    size: int


def index_tables(families: Sequence[Family]) -> Index:
    """Each level has its combinations, and then its contexts."""
    keys = each(lambda at: [_keys(at, level.table) for level in families[at].levels], range(len(families)))
    starts, size = np.zeros((len(families), MOST_MEMBERS), np.int64), 0
    for family, levels in enumerate(keys):
        for depth, level in enumerate(levels):
            starts[family, depth], size = size, size + len(level)
    return Index(KeyTable(np.concatenate([level for levels in keys for level in levels])), starts, size)


def _keys(family: int, table: Table) -> Keys:
    keys = combine([np.full(len(table.counts), family), *table.codes[1:]], len(table.counts))
    of_contexts = np.empty(table.contexts.max(initial=-1) + 1, np.uint64)
    of_contexts[table.contexts] = keys
    fold_all(keys, table.codes[0].astype(np.uint64) + np.uint64(_CHILD))
    return np.concatenate([keys, of_contexts])


def build_lookup(families: Sequence[Family], index: Index) -> Lookup:
    members, widths = members_of(families), np.array([len(family.members) for family in families], np.int32)
    numbers, doubt = np.empty((index.size, 4), np.float32), np.zeros(index.size, np.uint8)

    def fill(family: int) -> None:
        for depth, level in enumerate(families[family].levels):
            table, fit, start = level.table, level.smoothing, index.starts[family, depth]
            last = fit.carry if depth else float(np.sqrt(fit.trusted, dtype=np.float64).sum())
            doubt[start : start + len(table.counts)] = fit.doubt
            _fill_numbers(
                fit.trusted, fit.trusted_by_others, fit.thinness, table.counts, table.contexts,
                fit.escape, fit.escape_per_thinness, last, np.zeros((len(table.counts), 2)), numbers[start:],
            )  # fmt: skip

    each(fill, range(len(families)))
    return Lookup(index.keys.slots, index.keys.held, numbers, doubt, members, widths, index.starts)


@tight_kernel
def _fill_numbers(
    trusted: Weights, by_others: Weights, thinness: Weights, counts: Ints, contexts: Codes,
    escape: float, per_thinness: float, last: float, summed: Floats, numbers: Weights,
) -> None:  # fmt: skip
    size = 0
    for at, context in enumerate(contexts):
        entry, size = numbers[at], max(size, context + 1)
        entry[0], entry[1], entry[2], entry[3] = trusted[at], by_others[at], thinness[at], counts[at]
        summed[context, 0] += trusted[at]
        summed[context, 1] += thinness[at]
    for context in range(size):
        entry = numbers[len(contexts) + context]
        entry[0], entry[1] = summed[context, 0], escape + per_thinness * summed[context, 1]
        entry[2], entry[3] = per_thinness, last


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
        rows, escape = np.float64(numbers[context, 0]), np.float64(numbers[context, 1])
        entry = find(slots, held, fold(key, np.uint64(value + _CHILD)))
        count = numbers[entry, 0] if entry >= 0 else 0.0
        if could_hold_own:
            mine = entry if value == own_value else find(slots, held, fold(key, np.uint64(own_value + _CHILD)))
            if mine >= 0:
                rows = rows - numbers[mine, 0] + numbers[mine, 1]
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
