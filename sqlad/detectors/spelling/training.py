"""Learn each text column's spelling: a category's from the counts of all its values, and any other's from a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlad.arrays import Floats, Ints, Keys, sums
from sqlad.columns.batch import Batch
from sqlad.columns.column import SET_BY_ROLES, Column, Domain, Role
from sqlad.detectors.spelling import words
from sqlad.detectors.spelling.channel import PRIOR_CELLS, ChannelFit
from sqlad.detectors.spelling.check import TableSpelling
from sqlad.detectors.spelling.column import ColumnSpelling
from sqlad.detectors.spelling.garbled import Damage, exceptional_damage, has_spaces_anywhere
from sqlad.detectors.spelling.row_evidence import Witness, find_witnesses
from sqlad.detectors.spelling.variants import Spellings
from sqlad.findings.detector import Detector, Method, Plan, Settings
from sqlad.stats.hashing import KeyTable, keys_of
from sqlad.threads import parallel_map

_MOST_VALUES = 100_000
"""A category with more is learned from the sample. More take more memory."""
_MOST_CHARACTERS = 2_000_000
"""Of a column's values that are compared. Rarer ones are judged as new. More take more memory and time."""
_FROM_ELSEWHERE = 0.5
"""The share of the other columns' typo rate that a column starts from. Higher finds more, and spreads false alarms."""
_SURE = 10.0
"""The odds from which a value is a typo, and its words count no more."""


class Counted(NamedTuple):
    """A column's distinct values without NULL, commonest first and then by their text."""

    texts: pa.StringArray
    counts: Ints

    @classmethod
    def of(cls, texts: pa.StringArray, counts: Ints) -> "Counted":
        table = pa.table({"text": texts, "count": counts}).drop_null()
        table = table.sort_by([("count", "descending"), ("text", "ascending")])
        return cls(table["text"].combine_chunks(), table["count"].to_numpy().copy())

    def head(self) -> "Counted":
        size = int(np.searchsorted(pc.binary_length(self.texts).to_numpy().cumsum(), _MOST_CHARACTERS)) + 1
        return Counted(self.texts[:size], self.counts[:size])


class _ValueCounts:
    def __init__(self) -> None:
        self.table, self.texts, self.counts = KeyTable(), [pa.array([], pa.string())], np.zeros(0, np.int64)

    @property
    def overflowed(self) -> bool:
        return self.table.size > _MOST_VALUES

    def add(self, keys: Keys, texts: pa.StringArray, counts: Ints | None = None) -> None:
        if not self.overflowed:
            numbers, firsts = self.table.add(keys)
            if len(firsts):
                self.texts.append(texts.take(firsts))
                self.counts = np.append(self.counts, np.zeros(len(firsts), np.int64))
            np.add.at(self.counts, numbers, 1 if counts is None else counts)


class _Tally(dict[int, _ValueCounts]):
    def add(self, batch: Batch) -> None:
        for column, counts in self.items():
            counts.add(batch.keys(column), batch.text(column))

    def merge(self, other: Self) -> None:
        for column, more in other.items():
            self[column].add(more.table.held[: more.table.size], pa.concat_arrays(more.texts), more.counts)


@dataclass(frozen=True)
class _Plan(Plan[_Tally]):
    columns: Sequence[Column]
    sampled: dict[int, Counted]
    witnesses: dict[int, tuple[Witness, ...]]
    """For each category."""

    @property
    def needs_counting(self) -> bool:
        return bool(self.witnesses)

    def tally(self) -> _Tally:
        return _Tally({column: _ValueCounts() for column in self.witnesses})

    def finish(self, tally: _Tally, training_rows: int) -> TableSpelling:
        exact = {at: own for at, own in tally.items() if not own.overflowed}
        counted = self.sampled | {at: Counted.of(pa.concat_arrays(own.texts), own.counts) for at, own in exact.items()}
        return learn(self.columns, counted, self.witnesses, dict.fromkeys(exact, training_rows))


def learn(
    columns: Sequence[Column],
    counted: Mapping[int, Counted],
    witnesses: Mapping[int, tuple[Witness, ...]],
    rows: Mapping[int, int],
) -> TableSpelling:
    """`witnesses` has an entry for each category, and `rows` for each that was counted in full."""
    heads = {at: own.head() for at, own in counted.items()}
    fits = dict(zip(witnesses, parallel_map(lambda at: ChannelFit(*heads[at]), witnesses), strict=True))

    def ask_rows(at: int) -> Floats:
        doubted = np.flatnonzero(fits[at].guesses.odds > 0)
        return _by_row(witnesses[at], heads[at].texts, doubted, fits[at].guesses.meant[doubted])

    _fit(fits, {})
    by_row = {at: ask_rows(at) for at in fits}
    rates = _fit(fits, by_row)
    # A column that the user marked as free text is private, and none of its words is kept.
    wordy = (at for at in heads if (columns[at].role, columns[at].note) != (Role.TEXT, SET_BY_ROLES))
    untyped = {
        at: heads[at].texts.filter(fits[at].guesses.odds < _SURE) if at in fits else heads[at].texts for at in wordy
    }
    cuts = {at: words.Cut.of(counted[at].texts) for at in untyped}
    of_words = words.start_fits(untyped, {at: heads[at].texts.filter(heads[at].counts > 1) for at in untyped}, cuts)
    _fit({at: fit for at, (fit, _) in of_words.items()}, {}, rates)

    prose = {at for at, own in heads.items() if columns[at].role is Role.TEXT or has_spaces_anywhere(own.texts)}

    def spelling(at: int) -> ColumnSpelling:
        sought, cut = exceptional_damage(*counted[at], is_prose=at in prose), cuts.get(at, words.Cut())
        vocabulary = of_words[at][0].vocabulary(of_words[at][1]) if at in of_words else None
        if at not in fits:
            return ColumnSpelling(at, sought, vocabulary, cut=cut)
        texts, counts = heads[at]
        found = Spellings(texts.to_pylist(), counts.tolist()).variants()
        # A product or a clerk has one spelling, so such a witness would tell any two apart.
        telling = [witness for witness in witnesses[at] if found and witness.follows_the_value]
        ratios = _by_row(telling, texts, np.array(list(found), int), np.array([v.meant for v in found.values()], int))
        variants = tuple(
            (wrong, each if each.is_proven or counts[wrong] == 1 else each._replace(odds=each.odds * ratios[wrong]))
            for wrong, each in sorted(found.items())
        )
        repeating = np.where(counts > 1, by_row[at], 1)
        values = fits[at].vocabulary()
        return ColumnSpelling(at, sought, vocabulary, values, repeating, variants, witnesses[at], rows.get(at, 0), cut)

    learned = tuple(parallel_map(spelling, counted))
    return TableSpelling(
        learned, tuple(each.column for each in learned if Damage.PADDED not in each.sought and each.column not in prose)
    )


def _fit(
    fits: Mapping[int, ChannelFit], by_row: Mapping[int, Floats], rates: Mapping[int, float] = {}
) -> dict[int, float]:
    """Each by the typo rate of the others so far, or by its column's own in `rates`. Gives the rates after that."""
    found, cells = sum(fit.found for fit in fits.values()), sum(fit.cells for fit in fits.values())
    for at, fit in fits.items():
        elsewhere = (found - fit.found) / (cells - fit.cells + PRIOR_CELLS)
        fit.fit(_FROM_ELSEWHERE * max(elsewhere, rates.get(at, 0.0), rates.get(-1, 0.0)), by_row.get(at, 1.0))
    found, cells = sum(fit.found for fit in fits.values()), sum(fit.cells for fit in fits.values())
    return {at: fit.found / (fit.cells + PRIOR_CELLS) for at, fit in fits.items()} | {-1: found / (cells + PRIOR_CELLS)}


def _by_row(witnesses: Sequence[Witness], texts: pa.StringArray, wrong: Ints, meant: Ints) -> Floats:
    """For each of `texts`, what its sampled rows say for the value that it may mean.

    Each witness gives a geometric mean over the rows. The one that objects most decides, if any does.
    """
    said, table = np.zeros((len(witnesses), len(texts))), KeyTable(keys_of(texts.take(wrong)))
    if not len(wrong) or not witnesses:
        return np.ones(len(texts))
    for logs, witness in zip(said, witnesses, strict=True):
        found = table.find(keys_of(witness.values))
        pairs, found = np.flatnonzero(found >= 0), found[found >= 0]
        ratios, _, _ = witness.ask(texts.take(meant[found]), witness.cells.take(pairs))
        rows, doubted = witness.counts[pairs], wrong[found]
        logs[:] = sums(doubted, rows * np.log(ratios), len(texts)) / np.maximum(sums(doubted, rows, len(texts)), 1)
    return np.exp(np.where(said.min(axis=0) < 0, said.min(axis=0), said.mean(axis=0)))


def _plan(sample: Batch, settings: Settings) -> _Plan | None:
    """`laff_train` judges categories alone, and the paper's rule knows nothing of spelling."""
    options, columns = settings.options, sample.columns
    if options and options.rule == "paper":
        return None
    targets = [name.lower() for name in options.targets or ()] if options else []
    categories = [at for at, column in enumerate(columns) if column.role is Role.CATEGORY]
    sampled = {}
    for at, column in enumerate(columns):
        is_wanted = at in categories and (not targets or column.name.lower() in targets) if options else True
        if is_wanted and column.domain is Domain.TEXT and column.role is not Role.IGNORED:
            counts = _ValueCounts()
            counts.add(sample.keys(at), sample.text(at))
            if len((own := Counted.of(pa.concat_arrays(counts.texts), counts.counts)).texts):
                sampled[at] = own
    witnesses = find_witnesses(sample, categories, [at for at in categories if at in sampled])
    return _Plan(columns, sampled, witnesses) if sampled else None


DETECTOR = Detector("spelling", Method.LAFF, TableSpelling, _plan)
