"""Numbers that behave as categories: those that categories fix outright, and those that name a thing.

Both tests compare pairs of rows that share a value, which costs a sort for each column and no table of counts.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sqlad.arrays import Codes, Ints, equal_neighbours
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain, Role
from sqlad.columns.segments import categories_of
from sqlad.stats.hashing import group

_ROWS = 8_000
"""More find codes of more values, and take longer."""
_FEWEST_PAIRS, _LEAST_COVERAGE = 50, 0.1
"""The pairs that a verdict needs, also as a share of the rows. Fewer take more coincidences for codes."""
_FIXED_SHARE = 0.9
"""Of the pairs in a category, those that must have one number. Lower puts up with more errors, and more real change."""
_LEAST_TIED, _MOST_ALIKE_NEXT, _LEAST_LIFT = 0.3, 0.3, 0.45
"""A code's share of ties, how often a category may agree across neighbouring numbers, and how much more often it must
across equal ones. Looser takes more counts for codes."""
_IN_STEP = 0.98
"""A number that correlates so with another is an amount, as a total with tax is. Lower takes more codes for amounts."""


def find_coded_numbers(sample: Batch, undecided: Sequence[int]) -> tuple[Column, ...]:
    """The sample's columns, with such measures among `undecided` turned into categories."""
    columns = list(sample.columns)
    categories = categories_of(sample)
    measures = [i for i in undecided if columns[i].role is Role.MEASURE]
    if not categories or not measures:
        return tuple(columns)
    sample = sample.take(sample.random_rows(_ROWS))
    codes = np.stack([group(sample.keys(category))[0] for category in categories])
    pairs = [equal_neighbours(category) for category in codes]
    for measure in measures:
        numbers, column = sample.numbers(measure), columns[measure]
        named = _category_named_by(numbers, codes) if column.domain is Domain.INTEGER else None
        if named is not None and not any(_in_step(numbers, sample.numbers(at)) for at in measures if at != measure):
            note = f"integers that go with {columns[categories[named]].name} as codes do"
            columns[measure] = replace(column, role=Role.CATEGORY, note=note, is_quantity=False)
        if fixers := _categories_that_fix(numbers, codes, pairs):
            note = f"numbers fixed by {' and '.join(columns[categories[fixer]].name for fixer in fixers)}"
            columns[measure] = replace(column, role=Role.CATEGORY, note=note)
    return tuple(columns)


def _categories_that_fix(numbers: np.ndarray, codes: Codes, pairs: Sequence[Ints]) -> list[int]:
    distinct, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(distinct) < 2 or len(distinct) > _FIXED_SHARE * counts.sum():
        return []
    # The commonest value is left out, or anything would fix a column that is mostly zero.
    telling = ~np.isnan(numbers) & (numbers != distinct[counts.argmax()])
    pairs = [pair[:, telling[pair[0]] & ~np.isnan(numbers[pair[1]])] for pair in pairs]
    same = [numbers[pair[0]] == numbers[pair[1]] for pair in pairs]
    needed = max(_FEWEST_PAIRS, _LEAST_COVERAGE * telling.sum())
    shares = np.array([agree.mean() if len(agree) >= needed else 0 for agree in same])
    first = int(shares.argmax())
    if shares[first] >= _FIXED_SHARE:
        return [first]
    also = codes[:, pairs[first][0]] == codes[:, pairs[first][1]]
    shares = (also & same[first]).sum(axis=1) / np.maximum(also.sum(axis=1), 1) * (also.sum(axis=1) >= needed)
    return [first, int(shares.argmax())] if shares.max() >= _FIXED_SHARE else []


def _category_named_by(numbers: np.ndarray, codes: Codes) -> int | None:
    """Rows with one flight number share a destination, and rows with the next number do not. A measure is smooth."""
    order = np.argsort(numbers, kind="stable")[: np.count_nonzero(~np.isnan(numbers))]
    tied = np.diff(numbers[order]) == 0
    if min(tied.sum(), (~tied).sum()) < _FEWEST_PAIRS or tied.mean() < _LEAST_TIED:
        return None
    agree = codes[:, order[:-1]] == codes[:, order[1:]]
    when_tied, when_next = agree[:, tied].mean(axis=1), agree[:, ~tied].mean(axis=1)
    lift = np.where(when_next < _MOST_ALIKE_NEXT, when_tied - when_next, 0)
    return int(lift.argmax()) if lift.max() > _LEAST_LIFT else None


@np.errstate(all="ignore")
def _in_step(numbers: np.ndarray, others: np.ndarray) -> bool:
    both = np.isfinite(numbers + others)
    return bool(both.sum() >= _FEWEST_PAIRS and np.corrcoef(numbers[both], others[both])[0, 1] > _IN_STEP)
