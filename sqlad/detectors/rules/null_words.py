"""Text that stands for "no value", such as 'N/A', '***' or '00000 000000', in a column of any role.

A column's usual way to say so gets a remark. A rare one, or a rival of the usual one, is a finding.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlad.arrays import Bools, to_bools
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Role
from sqlad.columns.value_test import ValueTest
from sqlad.columns.wording import quote
from sqlad.detectors.rules.rule import ColumnRule, Convention, offer_cells, value_counts
from sqlad.detectors.rules.rule_set import RuleSet, rule_detector
from sqlad.findings.detector import LearnedRule, Suspicions
from sqlad.findings.finding import Explanation, Kind
from sqlad.text.gaps import FILLED_WITH_A_DIGIT, are_sentinels, stands_for_null
from sqlad.text.patterns import matches, matches_if_short

_NAMES, _CODES = ("Na", "Nan"), ("NA", "-")
_SHORT_CODE = r"^([A-Z]{2}|EMEA|APAC|LATAM|\+)$"
_PROBED_ROWS = 2_000
"""Enough to show what kind of values a column has; more only cost time."""
_RARE_WORD, _RARE_FILLER = 0.002, 0.05
"""The share of rows up to which a word such as 'N/A', or a filler such as '***', is no habit. Higher flags habits."""
_RIVAL = 0.1
"""A word for NULL is a rival up to this share of the rows that have the usual one. Higher flags second habits."""
_ODDS = 25.0
"""Enough to explain a cell before a check that says only that its shape is odd."""
_AMONG_CODES, _AMONG_QUANTITIES = ValueTest(are_sentinels), ValueTest(partial(are_sentinels, with_digits=False))
_NOTHING = "(?i)^(0{1,4}|none)$"
_ARE_NOTHING = ValueTest(partial(matches_if_short, pattern=_NOTHING, last=b"0eE", first=b"0nN"))
_FEWEST_LONG, _LONG, _MOST_SHORT, _MOST_NOTHING = 50, 4, 0.02, 0.01
"""The distinct values and their length, the share of shorter ones, and that of rows with '0' or 'none', where those
are fillers. Looser flags real codes and answers."""


@dataclass(frozen=True)
class NullWords(ColumnRule):
    has_short_codes: bool
    """Then 'NA' or '-' is a code like the others."""
    usual: tuple[str, ...] | None
    """The sentinels that are meant. None if they were not counted, and then none is a finding."""
    has_long_values: bool = False
    """Many of them, as phone numbers and names are. Then '0' or 'none' is no value either."""

    judges = ()

    @property
    def makes_findings(self) -> bool:
        return self.usual is not None

    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        broken = _sentinels(batch, self.column).copy()
        if broken.any():
            meant = pa.array([*(self.usual or ()), *self._values], pa.string())
            broken[broken] = ~to_bools(pc.is_in(batch.text(self.column).filter(broken), meant))
        if self.has_long_values:
            broken |= _ARE_NOTHING(batch, self.column)
        return np.ones(len(batch), np.bool_), broken

    @property
    def _values(self) -> tuple[str, ...]:
        return _NAMES + _CODES * self.has_short_codes

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        column = batch.columns[self.column]

        def explain(_: int, text: str) -> Explanation:
            rest = f"other rows say so with {quote(self.usual[0], column)}" if self.usual else ""
            rest = rest or f"{self.record()} have no such text"
            reason = f"{column.name} is {quote(text, column)}, which stands for no value; {rest}"
            return Explanation(Kind.PLACEHOLDER, text, None, 0.0, reason)

        return offer_cells(batch, self.doubtful_rows(batch, blamed), self.column, _ODDS, explain)

    def conventions(self, batch: Batch) -> Iterator[tuple[Convention, int]]:
        text = batch.text(self.column).filter(_sentinels(batch, self.column))
        for word, rows in value_counts(text.filter(stands_for_null(text))) if len(text) else ():
            if word.strip() not in self._values and (self.usual is None or word in self.usual):
                yield Convention(self.column, Kind.MISSING, word, "seems to stand for NULL"), rows

    def describe(self, columns: Sequence[Column]) -> LearnedRule | None:
        """Nearly every column has this rule, so it is listed only where it found something."""
        return self.stated(columns, "placeholder", "has no stray word for NULL") if self.broken else None


def usual_sentinels(sample: Batch, position: int) -> list[str]:
    """The commonest first."""
    text, counts = sample.text(position), _counts(sample, position)
    if not counts:
        return []
    words = pa.array(list(counts))
    gaps = {word: counts[word] for word in words.filter(stands_for_null(words)).to_pylist()}
    usual_gaps = max([text.null_count, *gaps.values()])
    fillers = sum(rows for word, rows in counts.items() if not re.search("(?i)[a-wy]", word) and word not in gaps)

    def is_usual(word: str, rows: int) -> bool:
        if word in gaps:
            return rows > _RIVAL * usual_gaps and (rows > _RARE_WORD * len(text) or word in _habits(sample))
        if re.search("(?i)[a-wy]", word):
            return rows > _RARE_WORD * len(text)
        return fillers > _RARE_FILLER * len(text) or _is_in_a_series(word, text)

    return sorted((word for word, rows in counts.items() if is_usual(word, rows)), key=lambda word: -counts[word])


def _is_in_a_series(word: str, text: pa.StringArray) -> bool:
    """As '00000' is beside '00001', and '99999' beside '99998'."""
    if not re.search(FILLED_WITH_A_DIGIT, word):
        return False
    is_near = pc.and_(pc.starts_with(text, word[:-2]), pc.equal(pc.binary_length(text), len(word)))
    return len(text.filter(is_near).unique()) > 1


def _habits(sample: Batch) -> set[str]:
    """The words that are common in some column. They are how the whole table writes NULL."""

    def find() -> set[str]:
        counts = (_counts(sample, at) for at, column in enumerate(sample.columns) if column.is_text)
        return {word for own in counts for word, rows in own.items() if rows > _RARE_FILLER * len(sample)}

    return sample.view("words for NULL", find)


def _counts(sample: Batch, position: int) -> dict[str, int]:
    return dict(value_counts(sample.text(position).filter(_sentinels(sample, position))))


def _sentinels(batch: Batch, position: int) -> Bools:
    test = _AMONG_QUANTITIES if batch.columns[position].is_quantity else _AMONG_CODES
    return batch.row_view(("sentinels", position), lambda: test(batch, position))


def propose_null_words(sample: Batch) -> Iterator[NullWords]:
    probe = sample.take(sample.random_rows(_PROBED_ROWS))
    for position, column in enumerate(sample.columns):
        if column.is_text:
            others = probe.text(position).unique().drop_null()
            others = others.filter(~stands_for_null(others))
            has_short_codes = bool(2 * matches(others, _SHORT_CODE).sum() > len(others))
            # A column that is nearly empty has no habit that a word could break.
            usual = tuple(usual_sentinels(sample, position)) if others else None
            yield NullWords(position, has_short_codes, usual, _has_long_values(sample, position, others))


def _has_long_values(sample: Batch, position: int, distinct: pa.StringArray) -> bool:
    column = sample.columns[position]
    if column.is_quantity or column.role is Role.TEXT or len(distinct) < _FEWEST_LONG:
        return False
    others = distinct.filter(~matches(distinct, _NOTHING))
    lengths = pc.binary_length(others).to_numpy()
    # Whole numbers of several lengths may be a counter, which starts at 0.
    numbers = lengths[matches(others, r"^\d+$")]
    strays = max(np.count_nonzero(lengths < _LONG), len(numbers) - np.bincount(numbers, minlength=1).max())
    return bool(strays <= _MOST_SHORT * len(others) and _ARE_NOTHING(sample, position).mean() <= _MOST_NOTHING)


DETECTOR = rule_detector("null_words", RuleSet[NullWords], propose_null_words)
