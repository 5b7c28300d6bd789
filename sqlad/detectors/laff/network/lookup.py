"""All families of a model in flat arrays, and the chance of a value given its parents.

    P_k(v | context) = (n(v, context) + escape * P_(k-1)(v)) / (n(context) + escape)

P_(k-1) has one parent fewer: the interpolated back-off of language models (Witten and Bell, 1991). In the arrays, a
context is followed by its combinations, in the order of the child's codes. Looking one up is mostly waiting for
memory, and this way a row's context and its value are read together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqlad.arrays import Codes, Floats, Ints, Keys, inlined, kernel
from sqlad.detectors.laff.network.family import MOST_MEMBERS, Family, Weights, members_of
from sqlad.stats.hashing import fold
from sqlad.threads import parallel_map

_HALF = np.uint64(32)


class Index(NamedTuple):
    slots: Keys
    """Open addressing by the high half of a context's key. A slot holds the low half, and the context's place + 1."""
    starts: Ints
    """Shape (families, most members): the place of each level's first context."""
    size: int


def index_tables(families: Sequence[Family]) -> Index:
    starts, size = np.zeros((len(families), MOST_MEMBERS), np.int64), 0
    contexts = sum(level.table.context_count for family in families for level in family.levels)
    slots = np.zeros(1 << (3 * contexts // 2).bit_length(), np.uint64)
    for number, family in enumerate(families):
        for depth, level in enumerate(family.levels):
            _add_contexts(slots, number, level.table.codes, level.table.contexts, size)
            starts[number, depth] = size
            size += level.table.context_count + len(level.table.counts)
    return Index(slots, starts, size)


def places_of(contexts: Codes) -> Ints:
    """Of a table's combinations, from its start."""
    return np.arange(1, len(contexts) + 1) + contexts


@inlined
def _first_key(family: int) -> np.uint64:
    """That of the context with no parent. `fold` adds each parent's code."""
    return fold(np.uint64(0), np.uint64(family))


@inlined
def _slot_of(slots: Keys, key: np.uint64) -> int:
    mask = len(slots) - 1
    slot = np.int64(key >> _HALF) & mask
    while slots[slot] and (slots[slot] ^ (key << _HALF)) >> _HALF:
        slot = (slot + 1) & mask
    return int(slot)


@inlined
def _find_context(slots: Keys, key: np.uint64) -> int:
    """Its place, or -1."""
    return int(np.int64(slots[_slot_of(slots, key)] << _HALF >> _HALF) - 1)


@kernel
def _add_contexts(slots: Keys, family: int, codes: Codes, contexts: Codes, start: int) -> None:
    for at, context in enumerate(contexts):
        if at == 0 or context != contexts[at - 1]:
            key = _first_key(family)
            for place in range(1, len(codes)):
                key = fold(key, np.uint64(codes[place, at]))
            slots[_slot_of(slots, key)] = key << _HALF | np.uint64(start + at + context + 1)


class Lookup(NamedTuple):
    slots: Keys
    numbers: Weights
    """By place in the `Index`. A context's trusted rows, escape weight, escape per thinness, carry (with no parent,
    the sum of the roots of its counts) and combinations; a combination's `trusted`, `trusted_by_others`, thinness,
    count and code."""
    doubt: NDArray[np.uint8]
    members: Codes
    widths: Codes
    starts: Ints


def build_lookup(families: Sequence[Family], index: Index) -> Lookup:
    numbers, doubt = np.empty((index.size, 5), np.float32), np.zeros(index.size, np.uint8)

    def fill(family: int) -> None:
        for depth, level in enumerate(families[family].levels):
            table, fit, start = level.table, level.smoothing, index.starts[family, depth]
            last = fit.carry if depth else float(np.sqrt(fit.trusted, dtype=np.float64).sum())
            _fill(
                table.codes[0], table.counts, table.contexts, fit.trusted, fit.trusted_by_others, fit.thinness,
                fit.doubt, fit.escape, fit.escape_per_thinness, last, numbers[start:], doubt[start:],
            )  # fmt: skip

    parallel_map(fill, range(len(families)))
    widths = np.array([len(family.members) for family in families], np.int32)
    return Lookup(index.slots, numbers, doubt, members_of(families), widths, index.starts)


@kernel
def _fill(
    values: Codes, counts: Ints, contexts: Codes, trusted: Weights, by_others: Weights, thinness: Weights,
    doubts: NDArray[np.uint8], escape: float, per_thinness: float, last: float, numbers: Weights,
    doubt: NDArray[np.uint8],
) -> None:  # fmt: skip
    first, rows, thin = 0, 0.0, 0.0
    for at, context in enumerate(contexts):
        entry, doubt[at + context + 1] = numbers[at + context + 1], doubts[at]
        entry[0], entry[1], entry[2] = trusted[at], by_others[at], thinness[at]
        entry[3], entry[4] = counts[at], values[at]
        rows, thin = rows + trusted[at], thin + thinness[at]
        if at + 1 == len(contexts) or contexts[at + 1] != context:
            entry = numbers[first + context]
            entry[0], entry[1], entry[2] = rows, escape + per_thinness * thin, per_thinness
            entry[3], entry[4] = last, at + 1 - first
            first, rows, thin = at + 1, 0.0, 0.0


@inlined
def _find_value(numbers: Weights, context: int, value: int) -> int:
    """The place of the context's combination with this code, or -1."""
    # Codes ascend from zero, so none lies beyond its own number, and the commonest lie right there.
    low, at = context + 1, context + min(value + 1, int(numbers[context, 4]))
    high = at
    while low <= high:
        if numbers[at, 4] == value:
            return at
        low, high = (at + 1, high) if numbers[at, 4] < value else (low, at - 1)
        at = (low + high) >> 1
    return -1


@inlined
def combination(lookup: Lookup, family: int, width: int, row: Codes) -> int:
    """The place of the row's combination of the family's first `width` members, or -1."""
    key = _first_key(family)
    for place in range(1, width):
        key = fold(key, np.uint64(row[lookup.members[family, place]]))
    context = _find_context(lookup.slots, key)
    return _find_value(lookup.numbers, context, row[lookup.members[family, 0]] + 0) if context >= 0 else -1


@inlined
def chance(lookup: Lookup, family: int, row: Codes, own: Codes) -> float:
    """The chance of the child's value in `row` given its parents, with one copy of `own` left out of the counts.

    Each level mixes its own frequencies (`here`) with what it takes over from the levels before (`carried`).
    The first parent falls back on the square roots of the child's counts, because the values that are new to a
    context are rare ones more often than their counts suggest.

    For a value that no other row holds, this is the chance of any new value.
    """
    numbers = lookup.numbers
    value, own_value = row[lookup.members[family, 0]] + 0, own[lookup.members[family, 0]] + 0
    key, could_hold_own = _first_key(family), own_value >= 0
    here, here_mass, carried, carried_mass, flattened = 1.0, 1.0, 0.0, 0.0, 0.0
    for place in range(lookup.widths[family]):
        if place:
            parent = lookup.members[family, place]
            key = fold(key, np.uint64(row[parent]))
            could_hold_own = could_hold_own and row[parent] == own[parent]
        context = _find_context(lookup.slots, key)
        if context < 0:
            break
        rows, escape = np.float64(numbers[context, 0]), np.float64(numbers[context, 1])
        entry = _find_value(numbers, context, value)
        count = numbers[entry, 0] if entry >= 0 else 0.0
        if could_hold_own:
            mine = entry if value == own_value else _find_value(numbers, context, own_value)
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


@kernel
def chances(lookup: Lookup, family: int, rows: Codes, owns: Codes, own_rows: Ints, out: Floats) -> None:
    for row in range(len(rows)):
        out[row] = chance(lookup, family, rows[row], owns[own_rows[row]])
