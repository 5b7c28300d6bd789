"""The calibrated rule's question for each cell: is the value right, or was another value turned into it?

    odds = sum over v of rate(v -> observed) * P(row with v) / P(row)

With the rest of the row known, only the families that hold the cell differ between the two rows. Several networks
give the geometric mean of their ratios. A cell is judged in full only if some table has doubts about it.
"""

from typing import NamedTuple

from sqlad.arrays import Bools, Codes, Floats, Ints, kernel
from sqlad.laff.candidates import Candidates, add_once, list_candidates
from sqlad.laff.lookup import Lookup, chance, combination

_NEGLIGIBLE = 1e-3


class Blankets(NamedTuple):
    """For each variable, the families that hold it."""

    starts: Ints
    families: Ints
    votes: Ints
    """For each family, how many networks have it."""
    power: float
    """One over the number of networks."""


class Errors(NamedTuple):
    """How values go wrong. A variable's values begin at its offset, and one more place stands for any new value."""

    offsets: Ints
    rates: Floats
    is_lone: Bools
    """Held by at most one training row."""
    is_gap: Bools
    typo_rows: Codes
    """The value's row in `Typos`, or -1."""


class Typos(NamedTuple):
    """Shape (values, NEAREST), padded with a rate of zero."""

    meant: Codes
    rates: Floats


class Verdicts(NamedTuple):
    """Filled from the start, one place for each cell with odds worth noting."""

    cells: Ints
    """Shape (places, 3): row, variable, best repair."""
    odds: Floats
    """Shape (places, 3): the odds, the best repair's part of them, and the part that is due to typos."""


@kernel
def judge_rows(
    lookup: Lookup, blankets: Blankets, candidates: Candidates, errors: Errors, typos: Typos, new_typos: Typos,
    codes: Codes, blamed: Bools, verdicts: Verdicts, scratch: Codes, observed: Floats,
) -> int:  # fmt: skip
    """Returns the number of places filled. A new value has the code `size`, or `size + 1 +` its row in `new_typos`."""
    width, filled = codes.shape[1], 0
    row, doubted, found = scratch[:width], scratch[width : 2 * width], scratch[2 * width :]
    for number in range(len(codes)):
        own = codes[number]
        for variable in range(width):
            row[variable] = -1 if blamed[number, variable] else own[variable]
        # Cells that are already blamed are repaired first, and then the others are judged.
        for repairing in (True, False):
            if not repairing:
                _screen(lookup, candidates.sizes, errors, row, doubted)
            for variable in range(width):
                if own[variable] < 0 or blamed[number, variable] != repairing or not (repairing or doubted[variable]):
                    continue
                odds, best, best_odds, typo_odds = _judge_cell(
                    lookup, blankets, candidates, errors, typos, new_typos, variable, row, own, found, observed
                )
                if repairing:
                    row[variable] = best if best_odds > 0.5 * odds else -1
                elif odds > _NEGLIGIBLE:
                    cell, weights = verdicts.cells[filled], verdicts.odds[filled]
                    cell[0], cell[1], cell[2] = number, variable, best
                    weights[0], weights[1], weights[2] = odds, best_odds, typo_odds
                    filled += 1
    return filled


@kernel
def _screen(lookup: Lookup, sizes: Codes, errors: Errors, row: Codes, doubted: Codes) -> None:
    for variable in range(len(row)):
        value = row[variable]
        doubted[variable] = value >= sizes[variable] or errors.typo_rows[errors.offsets[variable] + max(value, 0)] >= 0
    for family in range(len(lookup.widths)):
        width = 0
        while (
            width < lookup.widths[family]
            and 0 <= row[lookup.members[family, width]] < sizes[lookup.members[family, width]]
        ):
            width += 1
        if width:
            entry = combination(lookup, family, width, row)
            doubt = lookup.doubt[entry] if entry >= 0 else 255
            if doubt:
                for place in range(width):
                    doubted[lookup.members[family, place]] |= (doubt >> place) & 1


@kernel
def _judge_cell(
    lookup: Lookup, blankets: Blankets, candidates: Candidates, errors: Errors, typos: Typos, new_typos: Typos,
    variable: int, row: Codes, own: Codes, found: Codes, observed: Floats,
) -> tuple[float, int, float, float]:  # fmt: skip
    value, size = own[variable], candidates.sizes[variable]
    place = errors.offsets[variable] + min(value, size)
    rate, first, last = errors.rates[place], blankets.starts[variable], blankets.starts[variable + 1]
    row[variable] = -1
    count = list_candidates(candidates, variable, row, found)
    spelling, typo_row = (new_typos, value - size - 1) if value > size else (typos, errors.typo_rows[place] + 0)
    near = spelling.meant.shape[1] if typo_row >= 0 else 0
    for at in range(near):
        count = add_once(found, count, spelling.meant[typo_row, at])

    row[variable] = value
    most = 1.0
    for at in range(first, last):
        family = blankets.families[at]
        child = lookup.members[family, 0]
        # A value that nothing is known of speaks neither for its parents nor against them.
        code = min(row[child], candidates.sizes[child])
        silent = child != variable and (code < 0 or errors.is_lone[errors.offsets[child] + code])
        observed[at - first] = 0.0 if silent else chance(lookup, family, row, own) ** blankets.votes[family]
        most /= 1.0 if silent else observed[at - first]

    odds, best, best_odds, typo_odds = 0.0, -1, 0.0, 0.0
    for at in range(count):
        other = found[at]
        typo_rate = 0.0
        for slot in range(near):
            typo_rate += spelling.rates[typo_row, slot] * (spelling.meant[typo_row, slot] == other)
        if other == value or (errors.is_gap[place] and errors.is_gap[errors.offsets[variable] + other]):
            continue
        row[variable] = other
        # The ratio starts at its upper bound and only falls, so a hopeless candidate is left early.
        ratio = min(most, 1e280)
        hopeless = (max(0.02 * _NEGLIGIBLE, 1e-4 * best_odds) / (rate + typo_rate)) ** (1 / blankets.power)
        for step in range(first, last):
            if observed[step - first] > 0 and ratio > hopeless:
                family = blankets.families[step]
                ratio *= chance(lookup, family, row, own) ** blankets.votes[family]
        if ratio > hopeless:
            ratio **= blankets.power
            odds += (rate + typo_rate) * ratio
            typo_odds += typo_rate * ratio
            if (rate + typo_rate) * ratio > best_odds:
                best, best_odds = other, (rate + typo_rate) * ratio
    row[variable] = value
    return odds, best, best_odds, typo_odds
