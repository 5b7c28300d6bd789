"""A first pass that clears most rows at one memory read a family.

It is a cache of combinations that no table doubts. Whatever it lacks is looked up in full, so it changes no result.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Codes, Ints, Keys, tight_kernel
from sqlad.laff.family import MOST_MEMBERS, Family

_FACTORS = np.random.default_rng(0).integers(2**63, size=MOST_MEMBERS, dtype=np.uint64) * np.uint64(2) + np.uint64(1)


class Screen(NamedTuple):
    factors: Keys
    members: Codes
    """Shape (families, most members), padded with -1."""
    starts: Ints
    shifts: Keys
    """A key's slot in its family's part of `calm` is its high bits."""
    calm: Keys


def build_screen(families: Sequence[Family], is_plain: Sequence[Bools], is_common: Sequence[Bools]) -> Screen:
    """A value is plain unless it is lone or near a commoner one, and common unless errors could explain its count."""
    members, parts = np.full((len(families), MOST_MEMBERS), -1, np.int32), []
    for number, family in enumerate(families):
        members[number, : len(family.members)] = family.members
        table, calm = family.levels[-1].table, family.levels[-1].smoothing.doubt == 0
        for member, codes in zip(family.members, table.codes, strict=True):
            calm &= is_plain[member][codes] & (is_common[member][codes] if len(family.members) == 1 else True)
        # Written rarest first, so that the commoner of two combinations keeps their slot.
        kept = np.flatnonzero(calm)[np.argsort(table.counts[calm], kind="stable")]
        keys = np.uint64(1) + _FACTORS[: len(table.codes)] @ table.codes[:, kept].astype(np.uint64)
        bits = (3 * len(keys) + 1).bit_length()
        parts.append(np.zeros(1 << bits, np.uint64))
        parts[-1][keys >> np.uint64(64 - bits)] = keys
    sizes = np.array([len(part) for part in parts])
    return Screen(
        _FACTORS, members, np.cumsum(sizes) - sizes, (64 - np.log2(sizes)).astype(np.uint64), np.concatenate(parts)
    )


def to_look_up(screen: Screen, codes: Codes) -> Bools:
    """Shape (families, rows), for codes of shape (rows, variables)."""
    unsure = np.empty((len(screen.members), len(codes)), np.bool_)
    _screen(screen, np.ascontiguousarray(codes.T), np.empty(len(codes), np.uint64), unsure)
    return unsure


@tight_kernel
def _screen(screen: Screen, codes: Codes, keys: Keys, unsure: Bools) -> None:
    for family in range(len(unsure)):
        for row in range(len(keys)):
            keys[row] = 1
        for place, member in enumerate(screen.members[family]):
            if member >= 0:
                factor, column = screen.factors[place], codes[member]
                for row in range(len(keys)):
                    keys[row] += factor * np.uint64(column[row])
        calm, shift, result = screen.calm[screen.starts[family] :], screen.shifts[family], unsure[family]
        for row in range(len(keys)):
            result[row] = calm[keys[row] >> shift] != keys[row]
