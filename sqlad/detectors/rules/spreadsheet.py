"""What a spreadsheet does to text: a formula's error, '1.2E+11' for a long code, '25-Jun' for '6-25', a date's serial
number, and leading zeros that are lost. The text alone shows each, so it is found at any rate and in any role."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlad.arrays import Bools
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain, Role
from sqlad.columns.value_test import ValueTest
from sqlad.columns.wording import quote
from sqlad.detectors.rules.rule import ColumnRule, offer_cells
from sqlad.detectors.rules.rule_set import RuleSet, rule_detector
from sqlad.errors import require
from sqlad.findings.detector import LearnedRule, Suspicions
from sqlad.findings.finding import Explanation, Kind
from sqlad.text.dates import MONTHS, YEAR_FIRST, YEAR_LAST
from sqlad.text.gaps import stands_for_null
from sqlad.text.numbers import ROUNDED_CODE
from sqlad.text.patterns import matches, matches_if_short

_MONTH = f"({'|'.join(MONTHS)})"
_DAY_ZERO = date(1899, 12, 30)
_ODDS = 200.0
"""Enough to explain a cell before the checks that cannot name the cause."""
_PROBED_ROWS = 2_000
"""More only cost time."""
_MOST = 0.55
"""The share of values that show what a column holds. Lower puts up with more damage, and misreads mixed columns."""
_CODES_FOR_EACH_DATE = 4
"""Fewer find more damaged codes, and flag columns that mix dates with words."""
_BRACKET = r"(?i)^(\d+ ?- ?\d+|\d+ ?(\+|(or|and) [a-z]+)|([<>]=?|(less|more|fewer) than|under|over) ?\d+)$"
_MOST_BRACKETS = 5
"""That can look like dates. More take a column of a few real dates for a scale."""
_FEWEST_PADDED = 5
"""The codes that must start with 0 to show that a column is padded. With fewer, they may be the errors."""
_FIVE_DIGIT_NAMES = r"(?i)zip|post(al)?.?code"
_MOST_UNPADDED = 0.1
"""Where no code has kept its zeros, more short ones than this are the column's way to write them."""


class _Damage(NamedTuple):
    pattern: str
    last: bytes
    """The characters that a match can end in."""
    cause: str
    undo: Callable[[str], str | None] = lambda _: None


def _numbers_of(text: str) -> str:
    """As a spreadsheet in the US reads them.

    >>> _numbers_of("25-Jun"), _numbers_of("Oct-45")
    ('6-25', '10-45')
    """
    number, month = sorted(text.split("-"))
    return f"{MONTHS.index(month) + 1}-{int(number)}"


_DIGITS = b"0123456789"
_DAMAGES = {
    "error": _Damage(r"^#(NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!|###+)$", b"?!#", "a spreadsheet's error"),
    "rounded": _Damage(ROUNDED_CODE, _DIGITS, "a long code that a spreadsheet has rounded"),
    "month": _Damage(
        rf"^(\d\d?-{_MONTH}|{_MONTH}-\d\d)$", _DIGITS + b"nbrylgptvc", "a code that a spreadsheet has taken for a date"
    ),
    "serial": _Damage(
        r"^[2-5]\d{4}(\.\d+)?$",
        _DIGITS,
        "a spreadsheet's serial number for a date",
        lambda text: str(_DAY_ZERO + timedelta(int(text))) if text.isdigit() else None,
    ),
}
_DAMAGES["range"] = _DAMAGES["month"]._replace(undo=_numbers_of)


@dataclass(frozen=True)
class Undamaged(ColumnRule):
    damages: tuple[str, ...]
    """Those that could not be real values of `column`."""
    digits: int
    """The length to which its codes are padded with zeros, or 0."""

    judges = ()
    makes_findings = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require(set(self.damages) <= _DAMAGES.keys() and 0 <= self.digits < 100, "a spreadsheet's damage")

    def _sought(self) -> list[_Damage]:
        sought = [_DAMAGES[damage] for damage in self.damages]
        if self.digits:
            pattern, cause = _unpadded(self.digits), f"a code of {self.digits} digits without its leading zeros"
            sought.append(_Damage(pattern, _DIGITS, cause, lambda text: text.zfill(self.digits)))
        return sought

    @cached
    def _is_damaged(self) -> ValueTest:
        sought = self._sought()
        pattern, last = "|".join(each.pattern for each in sought), b"".join(each.last for each in sought)
        return ValueTest(partial(matches_if_short, pattern=pattern, last=last))

    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        return batch.is_filled(self.column), self._is_damaged(batch, self.column)

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        column = batch.columns[self.column]

        def explain(_: int, text: str) -> Explanation:
            damage = next(each for each in self._sought() if re.search(each.pattern, text))
            suggested = damage.undo(text) if column.is_text else None
            reason = f"{column.name} is {quote(text, column)}, which looks like {damage.cause}"
            return Explanation(Kind.PATTERN, text, suggested, float(suggested is not None), reason)

        return offer_cells(batch, self.doubtful_rows(batch, blamed), self.column, _ODDS, explain)

    def describe(self, columns: Sequence[Column]) -> LearnedRule | None:
        """Nearly every column has this rule, so it is listed only where it found something."""
        return self.stated(columns, "format", "shows no damage by a spreadsheet") if self.broken else None


def _unpadded(digits: int) -> str:
    """With up to three zeros lost, and at least three digits left."""
    return rf"^[1-9]\d{{{max(digits - 4, 2)},{digits - 2}}}$"


def _damages(column: Column, text: pa.StringArray) -> Iterator[str]:
    def share(pattern: str) -> float:
        return float(matches(text, pattern).mean())

    yield "error"
    if column.role is Role.IGNORED or not len(text) or column.is_quantity:
        return
    if share(f"{YEAR_FIRST}|{YEAR_LAST}") >= _MOST:
        yield "serial"
    elif share(r"^\w*\d{10}") + share(ROUNDED_CODE) >= _MOST > share(ROUNDED_CODE) and not share(r"^\d+\.\d+$"):
        yield "rounded"
    elif column.role is not Role.TEXT:
        is_date = matches(text, _DAMAGES["month"].pattern)
        others, dates = text.filter(~is_date), len(text.filter(is_date).unique())
        if not len(others) or matches(others, rf"{_MONTH}|\d[-/.]\d+[-/.]\d").any():
            return
        are_most = len(others) >= _MOST * len(text)
        # A scale has few brackets, and the damaged ones may hold most rows.
        if matches(others, _BRACKET).mean() >= _MOST and (are_most or dates <= _MOST_BRACKETS):
            yield "range"
        # Beside a few words, such as 'Ready', they are dates.
        elif are_most and len(others.unique()) > _CODES_FOR_EACH_DATE * (1 + dates):
            yield "month"


def _padded_digits(column: Column, text: pa.StringArray) -> int:
    codes = text.filter(matches(text, r"^\d{1,40}$"))
    if column.is_quantity or len(codes) < max((1 - _MOST_UNPADDED) * len(text), _FEWEST_PADDED):
        return 0
    lengths = pc.binary_length(codes).to_numpy()
    digits, distinct = int(np.bincount(lengths).argmax()), codes.unique()
    if digits < 4 or (lengths == digits).mean() < _MOST or (lengths > digits).mean() > _MOST_UNPADDED / 10:
        return 0
    padded = distinct.filter(matches(distinct, rf"^0\d{{{digits - 1}}}$"))
    if len(padded) >= _FEWEST_PADDED:
        # In a hierarchy, such as that of industries, short codes start with 0 too.
        return 0 if matches(distinct, rf"^0\d{{0,{digits - 2}}}$").sum() >= _FEWEST_PADDED else digits
    is_zip = digits == 5 and re.search(_FIVE_DIGIT_NAMES, column.name) and (lengths < digits).mean() <= _MOST_UNPADDED
    return digits if is_zip else 0


def propose_damage(sample: Batch) -> Iterator[Undamaged]:
    probe = sample.take(sample.random_rows(_PROBED_ROWS))
    for position, column in enumerate(sample.columns):
        if column.is_text or (column.domain is Domain.INTEGER and re.search(_FIVE_DIGIT_NAMES, column.name)):
            text = probe.text(position).drop_null()
            text = text.filter(~stands_for_null(text))
            yield Undamaged(position, tuple(_damages(column, text)), _padded_digits(column, text))


DETECTOR = rule_detector("spreadsheet", RuleSet[Undamaged], propose_damage)
