"""Blame a broken identity on the cell that the rest of the row speaks against, and work out its exact value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Floats, Ints
from sqlad.checks.arithmetic.formula import Numbers
from sqlad.checks.arithmetic.identity import Identity, Operand
from sqlad.checks.rule import cell_text
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.columns.spelling import spell_number
from sqlad.findings.detector import Suspicions
from sqlad.findings.finding import Explanation, Kind

_MOST_ODDS = 1000.0
_RESULT_PRIOR = 5.0
"""Other things equal, the result is wrong: had an input been wrong from the start, the result would follow it."""
_COINCIDENCE = 100.0
"""The most that a repair gains by coming out whole, or by being a slip of the decimal point or the sign."""
_IMPOSSIBLE = 1e-3


class _Repairs(NamedTuple):
    """For each cell of one identity in the rows that break it. All arrays have one length."""

    rows: Ints
    columns: Ints
    odds: Floats
    values: Floats
    confidences: Floats
    identities: Ints


@dataclass(frozen=True)
class Arithmetic:
    """All identities are one detector, because one that holds clears its cells of breaking another."""

    identities: tuple[Identity, ...]

    @property
    def uses(self) -> tuple[int, ...]:
        return tuple(sorted({column for identity in self.identities for column in identity.uses}))

    @property
    def judges(self) -> tuple[int, ...]:
        return self.uses

    def check_against(self, columns: Sequence[Column]) -> None:
        for identity in self.identities:
            identity.check_against(columns)

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        doubtful = [identity.doubtful_rows(batch, blamed) for identity in self.identities]
        parts = [self._repairs(number, batch, rows, blamed) for number, rows in enumerate(doubtful) if len(rows)]
        if not parts:
            return Suspicions.none()
        every = _Repairs(*map(np.concatenate, zip(*parts, strict=True)))
        # A cell of several broken identities is offered once, by the one that is surest of its value.
        order = np.lexsort((-every.confidences, every.columns, every.rows))
        _, firsts = np.unique((every.rows * len(batch.columns) + every.columns)[order], return_index=True)
        repairs = _Repairs._make(field[order[firsts]] for field in every)
        return Suspicions(
            repairs.rows,
            repairs.columns,
            np.maximum.reduceat(every.odds[order], firsts),
            np.ones(len(firsts), np.bool_),
            lambda cells: [self._explain(batch, repairs, cell) for cell in cells.tolist()],
        )

    @np.errstate(all="ignore")
    def _repairs(self, number: int, batch: Batch, rows: Ints, blamed: Bools) -> _Repairs:
        identity = self.identities[number]
        numbers = {column: batch.numbers(column)[rows] for column in identity.uses}
        values, weights, confidences = np.stack([_repair(identity, o, numbers) for o in identity.operands], axis=1)
        for other in self.identities:
            if other is not identity and not set(other.uses).isdisjoint(identity.uses):
                weights *= _testimony(other, identity, values, batch, rows, blamed)
        odds = identity.odds(_MOST_ODDS) * weights / weights.sum(axis=0)
        cells = np.tile(rows, len(identity.uses)), np.repeat(identity.uses, len(rows))
        return _Repairs(*cells, odds.ravel(), values.ravel(), confidences.ravel(), np.full(odds.size, number))

    def _explain(self, batch: Batch, repairs: _Repairs, cell: int) -> Explanation:
        identity, row, position = self.identities[repairs.identities[cell]], repairs.rows[cell], repairs.columns[cell]
        column, observed = batch.columns[position], cell_text(batch, row, position)
        others = [other for other in identity.uses if other != position]
        given = ", ".join(f"{batch.columns[other].name} {cell_text(batch, row, other)}" for other in others)
        suggested = spell_number(repairs.values[cell], column.domain) if np.isfinite(repairs.values[cell]) else None
        reason = (
            f"{column.name} is {observed}, but {identity.spell(batch.columns, position)} is "
            f"{suggested or 'undefined'} ({given}); the two agree in {identity.record()}"
        )
        context = tuple(batch.columns[other].name for other in others)
        return Explanation(Kind.IDENTITY, observed, suggested, float(repairs.confidences[cell]), reason, context)


def _repair(identity: Identity, operand: Operand, numbers: Numbers) -> tuple[Floats, Floats, Floats]:
    """The value that would mend each row, the weight of this cell being the wrong one, and that value's confidence."""
    observed, slope = numbers[operand.column], identity.slope(operand.column, numbers)
    exact = 0.0 - identity.misses({**numbers, operand.column: np.zeros(len(observed))})[0] / slope
    value = np.round(exact, round(-np.log10(operand.step))) + 0.0 if operand.step else exact
    mended = {**numbers, operand.column: value}
    miss, tolerance = identity.misses(mended)
    # How far the true value may be from the exact one, given the rounding of the other cells.
    play = np.maximum(tolerance / np.abs(slope) - operand.slack, 0)
    if operand.step:
        confidence = np.minimum(1, operand.step / (2 * play))
        grain = max(identity.operands[0].step, 1e-300) / np.abs(slope)
        coincidence = np.clip(operand.step / np.maximum(2 * play, grain), 1, _COINCIDENCE)
    else:
        # Unrounded, the repair is right to a dozen digits, yet seldom to the last.
        confidence, coincidence = np.full(len(value), 0.5), np.ones(len(value))
    coincidence = np.where(_is_slip(observed, value), _COINCIDENCE, coincidence)
    weight = coincidence * operand.spread.ordinariness(value) / operand.spread.ordinariness(observed)
    weight *= np.where(np.abs(miss) <= tolerance, 1, _IMPOSSIBLE / coincidence)
    weight *= _RESULT_PRIOR if operand.column == identity.result else 1
    solvable = np.isfinite(value) & np.isfinite(weight)
    return value, np.where(solvable, weight, 1e-30), np.where(solvable, 0.999 * confidence, 0)


def _is_slip(observed: Floats, value: Floats) -> Bools:
    shift = np.log10(np.abs(observed / value))
    return (np.abs(shift - np.round(shift)) < 1e-3) & ((np.round(shift) != 0) | (observed * value < 0))


def _testimony(other: Identity, broken: Identity, values: Floats, batch: Batch, rows: Ints, blamed: Bools) -> Floats:
    """Shaped as `values`: much more for a repair that also mends `other`, much less for one that breaks it."""
    numbers = {column: batch.numbers(column)[rows] for column in other.uses}
    tested, before = other.test_numbers(numbers)
    tested &= ~blamed[rows][:, other.uses].any(axis=1)
    factors = np.ones(values.shape)
    for at, column in enumerate(broken.uses):
        if column in other.uses:
            after = other.test_numbers({**numbers, column: values[at]})[1]
            factors[at] = np.where(tested, _IMPOSSIBLE ** (after.astype(int) - before), 1)
    return factors
