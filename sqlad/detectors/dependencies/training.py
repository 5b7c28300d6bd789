"""Choose dependencies in a sample, and count them over all rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from sqlad.arrays import Codes
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Role
from sqlad.columns.segments import number_segments
from sqlad.detectors.dependencies.groups import Groups
from sqlad.detectors.dependencies.model import Dependencies, Dependency
from sqlad.detectors.dependencies.odds import weigh
from sqlad.detectors.dependencies.search import NEARLY_EXACT, find_candidates
from sqlad.detectors.dependencies.signs import Sampled, Signs, read_signs
from sqlad.findings.blame import BAR
from sqlad.findings.detector import Plan
from sqlad.stats.bins import quantile_bins
from sqlad.stats.combinations import FORGOTTEN, MOST_VALUES, Combinations, Vocabulary
from sqlad.stats.hashing import KeyTable, combine, keys_of
from sqlad.text.gaps import are_gaps
from sqlad.threads import parallel_map

_SEARCHED_CELLS, _FEWEST_SEARCHED_ROWS = 250_000, 5_000
"""More find the dependencies of rarer values, and take longer."""
_MOST_COLUMNS = 300
"""That are compared, in quadratic time. Categories come first."""
_FEW_VALUES, _BINS = 60, 10
"""Of a column that may give exceptions a reason. More find finer reasons, and need more exceptions to."""
_MOST_PAIRS, _FEWEST_PAIRS = 8_000_000, 20_000
"""That are counted for all dependencies, and for each. More keep more groups, and take more memory."""


class Chosen(NamedTuple):
    members: tuple[int, ...]
    signs: Signs | None
    """None if it gets no vote."""


class _Counts:
    def __init__(self, chosen: Sequence[Chosen]) -> None:
        limit = min(max(_MOST_PAIRS // len(chosen), _FEWEST_PAIRS), MOST_VALUES)
        self.pairs = {members: Combinations(len(members), limit) for members, _ in chosen}
        self.vocabularies = {column: Vocabulary() for members in self.pairs for column in members}

    def add(self, batch: Batch) -> None:
        for column, vocabulary in self.vocabularies.items():
            vocabulary.add(batch.keys(column), batch.text(column))
        for members, pairs in self.pairs.items():
            pairs.add(np.stack([batch.keys(member) for member in members]))

    def merge(self, other: Self) -> None:
        for column, vocabulary in self.vocabularies.items():
            vocabulary.merge(other.vocabularies[column])
        for members, pairs in self.pairs.items():
            pairs.merge(other.pairs[members])

    def groups(self, members: tuple[int, ...]) -> Groups | None:
        vocabularies, pairs = [self.vocabularies[member] for member in members], self.pairs[members]
        if any(vocabulary.overflowed for vocabulary in vocabularies):
            return None
        keys = pairs.members
        kept = (keys != FORGOTTEN).all(axis=0)
        keys, counts = keys.compress(kept, axis=1), pairs.counts[kept]
        texts = [vocabulary.by_count(own, counts) for vocabulary, own in zip(vocabularies, keys, strict=True)]
        codes = [KeyTable(keys_of(text)).find(own) for text, own in zip(texts, keys, strict=True)]
        return Groups.of(texts, np.array(codes), counts)


@dataclass(frozen=True)
class DependencyPlan(Plan[_Counts]):
    columns: Sequence[Column]
    chosen: Sequence[Chosen]

    def tally(self) -> _Counts:
        return _Counts(self.chosen)

    def finish(self, tally: _Counts, training_rows: int) -> Dependencies:
        def finished(chosen: Chosen) -> Dependency | None:
            groups = tally.groups(chosen.members)
            return _dependency(chosen, groups, self.columns, training_rows) if groups else None

        return Dependencies(tuple(filter(None, parallel_map(finished, self.chosen))))


def _dependency(chosen: Chosen, groups: Groups, columns: Sequence[Column], rows: int) -> Dependency | None:
    """None if it is neither listed nor doubts a cell."""
    if not groups.tested:
        return None
    (members, signs), is_listed = chosen, groups.is_a_rule(rows)
    if signs:
        odds = weigh(groups, signs, *(columns[member] for member in members))
        if odds.by_pair.max() >= BAR:
            return Dependency(members, groups, is_listed, *odds, is_final=signs.has_sources)
    return Dependency(members, groups, is_listed) if is_listed else None


def plan(sample: Batch, judged: Collection[int]) -> DependencyPlan | None:
    """Only the columns in `judged` are voted on."""
    columns = sample.columns
    used = [at for at, column in enumerate(columns) if column.role not in (Role.TEXT, Role.IGNORED)]
    used = sorted(used, key=lambda at: columns[at].role is not Role.CATEGORY)[:_MOST_COLUMNS]
    if len(used) < 2:
        return None
    most_rows = max(_SEARCHED_CELLS // len(used), _FEWEST_SEARCHED_ROWS)
    is_whole = len(sample) <= most_rows
    sample = sample.take(sample.random_rows(most_rows))
    numbered = {at: number_segments(sample, (at,)) for at in used}
    texts = {at: sample.text(at).take(firsts) for at, (_, firsts) in numbered.items()}
    codes = np.array([np.where(are_gaps(texts[at])[own], -1, own) for at, (own, _) in numbered.items()], np.int32)
    is_measure = [column.role is Role.MEASURE for column in columns]
    candidates = find_candidates(codes, np.array(is_measure)[used])
    found = {tuple(used[at] for at in each.members): each for each in candidates}

    def in_sample(members: tuple[int, ...]) -> Sampled:
        own = np.array([numbered[member][0] for member in members])
        groups = Groups.of([texts[member] for member in members], own, np.ones(len(sample), np.int64))
        keys = combine(
            (keys_of(text)[at] for text, at in zip(groups.texts, groups.codes, strict=True)), len(groups.counts)
        )
        return Sampled(members, groups, KeyTable(keys).find(combine(map(sample.keys, members), len(sample))))

    sampled = parallel_map(in_sample, found)
    singles = [each for each in sampled if len(each.members) == 2]
    signs = dict(zip((each.members for each in singles), read_signs(singles, _segments(sample, used)), strict=True))
    chosen = []
    for members, groups, _ in sampled:
        each = Chosen(members, signs.get(members) if members[0] in judged and found[members].is_near_the_best else None)
        # A key's copies may lie outside the sample. An amount that seldom repeats in it names nothing.
        may_repeat = not is_whole and not is_measure[members[1]]
        may_show_in_all = may_repeat and len(members) == 2 and found[members].tau >= NEARLY_EXACT
        if may_show_in_all or _dependency(each, groups, columns, 0 if may_repeat else len(sample)):
            chosen.append(each)
    return DependencyPlan(columns, chosen) if chosen else None


def _segments(sample: Batch, used: Sequence[int]) -> dict[int, Codes]:
    found = {}
    for at in used:
        codes, firsts = number_segments(sample, (at,))
        if len(firsts) <= _FEW_VALUES:
            found[at] = codes
        elif sample.columns[at].role is Role.TIME:
            found[at] = quantile_bins(sample.numbers(at), _BINS)
    return found
