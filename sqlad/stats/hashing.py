"""64-bit keys for values and combinations of values, and the table that numbers and counts them.

A key stands for its value: among a million values, two share a key about once in 4e7 tables.
Keys are never stored in a model, so the hash is free to change.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from sqlad.arrays import Codes, Ints, Keys, inlined, kernel, to_bools

NULL_KEY = np.uint64(0)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_WORD = 8


@inlined
def mix(key: np.uint64) -> np.uint64:
    key = (key ^ (key >> _HALF)) * _ODD
    return key ^ (key >> np.uint64(29))


@kernel
def _hash_strings(offsets: Codes, words: Keys, keys: Keys) -> None:
    """`words[i]` is the eight bytes that start at byte i."""
    for row in range(len(keys)):
        start, stop = offsets[row] + 0, offsets[row + 1] + 0
        key = np.uint64(stop - start + 1) * _ODD
        if stop - start < _WORD:
            at = min(start, len(words) - 1)
            word = words[np.uint64(at)] >> np.uint64(8 * (start - at))
            key = mix(key ^ (word & ((np.uint64(1) << np.uint64(8 * (stop - start))) - np.uint64(1))))
        else:
            # Two words a turn, which overlap at the end. Fewer turns mean fewer mispredicted branches.
            for at in range(start, stop, 2 * _WORD):
                one, two = words[np.uint64(min(at, stop - _WORD))], words[np.uint64(min(at + _WORD, stop - _WORD))]
                key = mix(mix(key ^ one) + two)
        keys[row] = mix(key)


def keys_of(text: pa.StringArray) -> Keys:
    """A key for each value; NULL has `NULL_KEY`."""
    keys = np.empty(len(text), np.uint64)
    if not len(text):
        return keys
    _, offsets, data = text.buffers()
    if data is None or data.size < _WORD:
        data = (data.to_pybytes() if data else b"").ljust(_WORD, b"\0")
    words = np.ndarray(len(data) - _WORD + 1, np.uint64, data, strides=(1,))
    starts = np.frombuffer(offsets, np.int32, len(text) + 1, text.offset * 4)
    # One array type for every caller, or Numba compiles the kernel again.
    words.flags.writeable = starts.flags.writeable = words.flags.aligned = False
    _hash_strings(starts, words, keys)
    if text.null_count:
        keys[to_bools(text.is_null())] = NULL_KEY
    return keys


@inlined
def fold(combined: np.uint64, key: np.uint64) -> np.uint64:
    """Add one more member to the key of a combination, which starts at zero."""
    return mix(combined * _ODD + key + _ODD)


@kernel
def _fold_all(combined: Keys, keys: Keys) -> None:
    for row in range(len(keys)):
        combined[row] = fold(combined[row], keys[row])


def combine(columns: Iterable[np.ndarray], rows: int) -> Keys:
    """A key for each row's combination of keys or codes."""
    combined = np.zeros(rows, np.uint64)
    for column in columns:
        _fold_all(combined, np.ascontiguousarray(column, np.uint64))
    return combined


@inlined
def _slot_of(slots: Codes, held: Keys, key: np.uint64) -> np.uint64:
    """The slot that holds `key`, or the free one where it belongs."""
    # Unsigned, so that no index is tested for being negative.
    mask = np.uint64(len(slots) - 1)
    slot = ((key * _ODD) >> _HALF) & mask
    while slots[slot] >= 0 and held[np.uint32(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inlined
def number_of(slots: Codes, held: Keys, key: np.uint64) -> int:
    """In a `KeyTable` with these arrays, or -1."""
    return slots[_slot_of(slots, held, key)]


@kernel
def _find_all(slots: Codes, held: Keys, keys: Keys, numbers: Codes) -> None:
    for row in range(len(keys)):
        numbers[row] = number_of(slots, held, keys[row])


@kernel
def _add_all(slots: Codes, held: Keys, size: int, keys: Keys, numbers: Codes, firsts: Ints) -> int:
    before = size
    for row in range(len(keys)):
        slot = _slot_of(slots, held, keys[row])
        if slots[slot] < 0:
            slots[slot], held[size], firsts[size - before] = size, keys[row], row
            size += 1
        numbers[row] = slots[slot]
    return size


class KeyTable:
    """Numbers distinct keys 0, 1, 2... in the order in which they first come."""

    def __init__(self, keys: Keys | None = None, room: int = 1) -> None:
        """`room` is a power of two. It grows as needed."""
        self.size = 0
        self.slots: Codes = np.full(2 * room, -1, np.int32)
        self.held: Keys = np.zeros(room, np.uint64)
        if keys is not None:
            self.add(keys)

    def add(self, keys: Keys) -> tuple[Codes, Ints]:
        """Each key's number, and the positions at which new keys first came."""
        if self.size + len(keys) > len(self.held):
            kept, room = self.held[: self.size], 1 << (self.size + len(keys) - 1).bit_length()
            self.size, self.slots, self.held = 0, np.full(2 * room, -1, np.int32), np.zeros(room, np.uint64)
            self.add(kept)
        numbers, firsts, before = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64), self.size
        self.size = _add_all(self.slots, self.held, before, keys, numbers, firsts)
        return numbers, firsts[: self.size - before]

    def find(self, keys: Keys) -> Codes:
        """Each key's number, or -1."""
        numbers = np.empty(len(keys), np.int32)
        _find_all(self.slots, self.held, keys, numbers)
        return numbers


def group(keys: Keys) -> tuple[Codes, Ints]:
    """Each row's group, and each group's first row."""
    return KeyTable().add(keys)
