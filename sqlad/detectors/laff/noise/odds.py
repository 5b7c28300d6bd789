"""The calibrated rule's question for each cell: is the value right, or was another value turned into it?

    odds = sum over v of rate(v -> observed) * P(row with v) / P(row)

With the rest of the row known, only the families that hold the cell differ between the two rows. Several networks
give the geometric mean of their ratios. A cell is judged in full only if some table has doubts about it.
"""

from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Codes, Floats, Ints, inlined, kernel
from sqlad.detectors.laff.network.candidates import Candidates, add_once, list_candidates
from sqlad.detectors.laff.network.lookup import Lookup, chance, combination

WORTH_A_LOOK = 0.2
"""The odds against a combination, by its table alone, from which its cells are judged in full."""
_NEGLIGIBLE = 1e-3
"""Lower odds are dropped. Lower keeps more rivals for the blame, and takes longer."""
_HOPELESS = float(np.log(1e-4))
"""The odds of a candidate that is not followed further."""
_ACROSS_AN_EDGE = 0.1
"""The weight of the next bin. Higher excuses more rows whose number lies near a bin's edge."""


class Blankets(NamedTuple):
    """For each variable, the families that hold it."""

    starts: Ints
    families: Ints
    weights: Floats
    """For each family, the share of the networks that have it."""
    networks: int


class Values(NamedTuple):
    """Of every value. A variable's begin at its offset, and one more place after them stands for any new value."""

    offsets: Ints
    neighbours: Codes
    rates: Floats
    """The chance that another value is turned into it, other than by a typo."""
    shares: Floats
    is_lone: Bools
    """Held by at most one training row."""
    typo_rows: Codes
    """Its row in `Typos`, or -1."""


class Typos(NamedTuple):
    """Shape (misspellings, NEAREST), padded with a rate of zero."""

    meant: Codes
    rates: Floats


class Scratch(NamedTuple):
    row: Codes
    places: Ints
    doubted: Bools
    """By variable."""
    candidates: Codes
    witnesses: Ints
    doubting: Bools
    """This and the rest are by family."""
    observed: Floats
    """The row's chance, or zero until it is needed."""
    by_table: Floats
    alone: Floats

    @classmethod
    def of(cls, variables: int, families: int, candidates: int) -> "Scratch":
        return cls(
            np.empty(variables, np.int32), np.empty(variables, np.int64), np.empty(variables, np.bool_),
            np.empty(candidates, np.int32), np.empty(families, np.int64), np.zeros(families, np.bool_),
            *np.empty((3, families)),
        )  # fmt: skip


@kernel
def judge_rows(
    lookup: Lookup, blankets: Blankets, candidates: Candidates, values: Values, typos: Typos, new_typos: Typos,
    codes: Codes, blamed: Bools, unsure: Bools, scratch: Scratch, cells: Ints, results: Floats,
) -> int:  # fmt: skip
    """Fill a place for each cell with odds worth noting, and return how many there are.

    `unsure`, of shape (rows, families), is what the screen did not clear.
    `cells` gets the row, the variable and the best repair; `results` gets the rest of what `_judge_cell` returns.
    A new value has the code `size`, or `size + 1 +` its row in `new_typos`.
    """
    row, filled = scratch.row, 0
    for number in range(len(codes)):
        own, any_blamed = codes[number], False
        for variable in range(len(row)):
            row[variable] = -1 if blamed[number, variable] else own[variable]
            any_blamed |= blamed[number, variable]
        # Cells that are already blamed are repaired first, and then the others are judged.
        for turn in range(not any_blamed, 2):
            if turn and not _find_doubts(lookup, candidates.sizes, values, own, unsure[number], scratch):
                break
            for variable in range(len(row)):
                if own[variable] < 0 or blamed[number, variable] == turn or (turn and not scratch.doubted[variable]):
                    continue
                best, odds, best_odds, typo_odds, by_one_table = _judge_cell(
                    lookup, blankets, candidates, values, typos, new_typos, variable, not turn, own, scratch
                )
                if not turn:
                    # A cell that is excluded, or that only another detector doubts, has no repair here.
                    row[variable] = best if best_odds > 0.5 * odds and odds > WORTH_A_LOOK else -1
                elif odds > _NEGLIGIBLE:
                    cell, result = cells[filled], results[filled]
                    cell[0], cell[1], cell[2] = number, variable, best
                    result[0], result[1], result[2], result[3] = odds, best_odds, typo_odds, by_one_table
                    filled += 1
    return filled


@inlined
def _find_doubts(lookup: Lookup, sizes: Codes, values: Values, own: Codes, unsure: Bools, scratch: Scratch) -> bool:
    """Mark the cells that the `unsure` families doubt, and say whether there are any."""
    row, places, doubted, members, any_doubt = scratch.row, scratch.places, scratch.doubted, lookup.members, False
    for variable in range(len(row)):
        place = values.offsets[variable] + min(max(row[variable], 0), sizes[variable])
        places[variable] = -1 if row[variable] < 0 or values.is_lone[place] else place
        doubted[variable] = row[variable] > sizes[variable] or (row[variable] >= 0 and values.typo_rows[place] >= 0)
        any_doubt |= doubted[variable]
    for family in range(len(members)):
        scratch.doubting[family], scratch.observed[family] = False, 0.0
        if not unsure[family]:
            continue
        child, width = members[family, 0], 1
        while width < lookup.widths[family] and places[members[family, width]] >= 0:
            width += 1
        entry = combination(lookup, family, width, row) if width > 1 and places[child] >= 0 else -1
        suspects = lookup.doubt[entry] + 0 if entry >= 0 else 0
        if entry < 0 and row[child] >= 0:
            # No verdict is kept for this combination, so its odds are bounded from its chance.
            limit = WORTH_A_LOOK * chance(lookup, family, row, own)
            doubt = values.rates[values.offsets[child] + min(row[child], sizes[child])] > limit
            for place in range(1, width if places[child] >= 0 else 1):
                parent = places[members[family, place]]
                doubt |= values.rates[parent] > limit * values.shares[parent]
            suspects = width * doubt
        scratch.doubting[family] = suspects > 0
        for place in range(suspects):
            doubted[members[family, place]] = any_doubt = True
    return any_doubt


@inlined
def _benefit_of_doubt(lookup: Lookup, sizes: Codes, values: Values, family: int, row: Codes, own: Codes) -> float:
    """The row's chance in a family, or a part of it with one number a step away: a bin's edge is no boundary."""
    best = chance(lookup, family, row, own)
    for member in lookup.members[family, : lookup.widths[family]]:
        code = row[member]
        for neighbour in values.neighbours[values.offsets[member] + min(max(code, 0), sizes[member])]:
            if best < _ACROSS_AN_EDGE and min(code, neighbour) >= 0:
                row[member] = neighbour
                best = max(best, _ACROSS_AN_EDGE * chance(lookup, family, row, own))
        row[member] = code
    return best


@inlined
def _list_witnesses(
    lookup: Lookup, blankets: Blankets, sizes: Codes, values: Values, variable: int, repairing: bool, own: Codes,
    scratch: Scratch,
) -> tuple[int, int, float]:  # fmt: skip
    """List the families that speak of a cell, the doubting ones first, with the row's chance in each.

    Returns how many doubt, how many there are, and the log of the most that another value could gain in them all.
    """
    count, doubting, most_gain = 0, 0, 0.0
    for doubts in (True, False):
        doubting = count
        for family in blankets.families[blankets.starts[variable] : blankets.starts[variable + 1]]:
            child = lookup.members[family, 0]
            code = min(scratch.row[child], sizes[child])
            # A value that nothing is known of speaks neither for its parents nor against them.
            silent = child != variable and (code < 0 or values.is_lone[values.offsets[child] + code])
            if scratch.doubting[family] == doubts and not silent:
                if repairing or not scratch.observed[family]:
                    scratch.observed[family] = _benefit_of_doubt(lookup, sizes, values, family, scratch.row, own)
                scratch.witnesses[count], scratch.alone[family] = family, 0.0
                most_gain -= blankets.weights[family] * np.log(scratch.observed[family])
                count += 1
    return doubting, count, most_gain


@inlined
def _judge_cell(
    lookup: Lookup, blankets: Blankets, candidates: Candidates, values: Values, typos: Typos, new_typos: Typos,
    variable: int, repairing: bool, own: Codes, scratch: Scratch,
) -> tuple[int, float, float, float, float]:  # fmt: skip
    """The best repair; the odds; the parts of them due to that repair and to typos; the odds by one table alone."""
    row, found, value, size = scratch.row, scratch.candidates, own[variable], candidates.sizes[variable]
    offset, witnesses = values.offsets[variable], scratch.witnesses
    place = offset + min(value, size)
    row[variable] = value
    doubting, speaking, most_gain = _list_witnesses(
        lookup, blankets, candidates.sizes, values, variable, repairing, own, scratch
    )
    spelling, typo_row = (new_typos, value - size - 1) if value > size else (typos, values.typo_rows[place] + 0)
    near = spelling.meant.shape[1] if typo_row >= 0 else 0
    if not near and np.log(values.rates[place]) + most_gain < np.log(_NEGLIGIBLE):
        return -1, 0.0, 0.0, 0.0, 0.0
    count = list_candidates(candidates, variable, row, found)
    for slot in range(near):
        count = add_once(found, count, spelling.meant[typo_row, slot])

    best, odds, best_odds, typo_odds = -1, 0.0, 0.0, 0.0
    for other in found[:count]:
        if other == value:
            continue
        typo_rate = 0.0
        for slot in range(near):
            typo_rate += spelling.rates[typo_row, slot] * (spelling.meant[typo_row, slot] == other)
        row[variable], rate = other, values.rates[place] + typo_rate
        # Nothing is known of what goes with a new value, so its children speak only for a near spelling.
        as_parent = (
            (typo_rate if values.is_lone[place] else rate) * values.shares[offset + other] / values.shares[place]
        )
        # The odds start at their most, and each family lowers them.
        helps, log_odds = repairing or typo_rate > 0, np.log(rate) + most_gain
        for at in range(speaking):
            # A candidate must help one of the doubting families before the others are asked.
            if at == doubting and not helps:
                break
            family = witnesses[at]
            instead = chance(lookup, family, row, own)
            gain = instead / scratch.observed[family]
            scratch.by_table[family] = gain * (rate if lookup.members[family, 0] == variable else as_parent)
            helps |= scratch.by_table[family] > _NEGLIGIBLE
            log_odds += blankets.weights[family] * np.log(instead)
            if log_odds < _HOPELESS:
                # The family that ruled this one out is asked sooner about the next.
                first = doubting * (at >= doubting)
                witnesses[first], witnesses[at] = family, witnesses[first]
                break
        if not helps or log_odds < _HOPELESS:
            continue
        these_odds = np.exp(min(log_odds, 100.0))
        odds += these_odds
        typo_odds += these_odds * typo_rate / rate
        if these_odds > best_odds:
            best, best_odds = other, these_odds
        for family in witnesses[: speaking if these_odds > _NEGLIGIBLE else 0]:
            scratch.alone[family] += scratch.by_table[family]
    row[variable], most, total = value, 0.0, 0.0
    for family in witnesses[:speaking]:
        most, total = max(most, scratch.alone[family]), total + scratch.alone[family]
    # Each network may hold the same dependency, so only witnesses beyond one a network add up.
    by_one_table = max(most, total / blankets.networks)
    return best, odds, best_odds, typo_odds, by_one_table
