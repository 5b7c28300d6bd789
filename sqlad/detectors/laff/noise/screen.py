"""A first pass that clears most rows at one memory read a family.

It is a cache of combinations that no table doubts. Whatever it lacks is looked up in full. It mistakes about one in a
billion of the others for one that it holds.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Codes, Ints, Keys, inlined, kernel
from sqlad.detectors.laff.network.family import MOST_MEMBERS, Family, members_of
from sqlad.threads import parallel_map

_FACTORS = np.random.default_rng(0).integers(2**63, size=MOST_MEMBERS, dtype=np.uint64) * np.uint64(2) + np.uint64(1)
_HALF, _LOW_HALF = np.uint64(32), np.uint64(2**32 - 1)
_FEWEST_SLOTS = 63
"""For a family. More collide less, and take more memory."""


class Screen(NamedTuple):
    factors: Keys
    members: Codes
    starts: Ints
    shifts: Keys
    """A key's slot in its family's part of `calm` is its high bits."""
    calm: Keys
    """A slot holds the marks of two keys."""


def build_screen(families: Sequence[Family], is_plain: Sequence[Bools], is_common: Sequence[Bools]) -> Screen:
    """A value is plain unless it is lone or near a commoner one, and common unless errors could explain its count."""
    bits = np.array([max(2 * len(family.levels[-1].table.counts), _FEWEST_SLOTS).bit_length() for family in families])
    starts, shifts = np.cumsum(1 << bits) - (1 << bits), (64 - bits).astype(np.uint64)
    screen = Screen(_FACTORS, members_of(families), starts, shifts, np.zeros((1 << bits).sum(), np.uint64))

    def fill(number: int) -> None:
        members, level = families[number].members, families[number].levels[-1]
        table, calm = level.table, level.smoothing.doubt == 0
        for member, codes in zip(members, table.codes, strict=True):
            calm &= is_plain[member][codes] & (is_common[member][codes] if len(members) == 1 else True)
        # Written rarest first, so that the commonest combinations keep their slot.
        kept = table.rarest_first[calm[table.rarest_first]]
        _fill(_FACTORS, table.codes, kept, shifts[number], screen.calm[starts[number] :])

    parallel_map(fill, range(len(families)))
    return screen


@inlined
def _mark(key: np.uint64) -> np.uint64:
    """The 32 bits that tell the keys of a slot apart. Never zero, which is an empty half."""
    return ((key >> np.uint64(10)) & _LOW_HALF) | np.uint64(1)


@kernel
def _fill(factors: Keys, codes: Codes, kept: Ints, shift: np.uint64, calm: Keys) -> None:
    for at in kept:
        key = np.uint64(1)
        for place in range(len(codes)):
            key += factors[place] * np.uint64(codes[place, at])
        calm[key >> shift] = (calm[key >> shift] << _HALF) | _mark(key)


def to_look_up(screen: Screen, codes: Codes) -> Bools:
    """Shape (families, rows), for codes of shape (rows, variables)."""
    unsure = np.empty((len(screen.members), len(codes)), np.bool_)
    keys, slots = np.empty((2, len(codes)), np.uint64)
    _screen(screen, np.ascontiguousarray(codes.T), keys, slots, unsure)
    return unsure


@kernel
def _screen(screen: Screen, codes: Codes, keys: Keys, slots: Keys, unsure: Bools) -> None:
    for family in range(len(unsure)):
        members, factors = screen.members[family], screen.factors
        # Three members a pass. Those that a family lacks get the factor zero.
        for first in range(0, MOST_MEMBERS if members[3] >= 0 else 3, 3):
            one, two, three = codes[members[first]], codes[members[first + 1]], codes[members[first + 2]]
            a, b, c = factors[first], factors[first + 1], factors[first + 2]
            b, c = b * np.uint64(members[first + 1] >= 0), c * np.uint64(members[first + 2] >= 0)
            for row in range(len(keys)):
                part = a * np.uint64(one[row]) + b * np.uint64(two[row]) + c * np.uint64(three[row])
                keys[row] = part + (keys[row] if first else np.uint64(1))
        calm, shift, result = screen.calm[screen.starts[family] :], screen.shifts[family], unsure[family]
        # Apart from the reads, so that the comparisons are vectorized.
        for row in range(len(keys)):
            slots[row] = calm[keys[row] >> shift]
        for row in range(len(keys)):
            slot, mark = slots[row], _mark(keys[row])
            result[row] = (slot & _LOW_HALF != mark) & (slot >> _HALF != mark)
