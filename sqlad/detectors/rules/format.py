"""A value whose shape its column does not have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlad.arrays import Bools, to_bools
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain
from sqlad.columns.value_test import ValueTest
from sqlad.columns.wording import quote
from sqlad.detectors.rules.format_learning import Values, learn_pattern
from sqlad.detectors.rules.null_words import usual_sentinels
from sqlad.detectors.rules.prose import may_be_quoted
from sqlad.detectors.rules.rule import CONVENTION_ROWS, CONVENTION_SHARE, ColumnRule, offer_cells
from sqlad.detectors.rules.rule_set import RuleSet, rule_detector
from sqlad.errors import require
from sqlad.findings.detector import LearnedRule, Suspicions
from sqlad.findings.finding import Explanation, Kind
from sqlad.findings.proof import Proof
from sqlad.text.domains import EMAIL
from sqlad.text.gaps import are_sentinels, stands_for_null
from sqlad.text.patterns import matches

_MOST_ODDS = 100.0
"""Higher blames this cell before a rival that another check is sure of."""
_VALUES_FOR_EVEN_ODDS = 10
"""More keeps quiet about columns of few values, whose common shape may be chance."""


@dataclass(frozen=True)
class Format(ColumnRule):
    """`column` matches `pattern`, a regular expression, unless it stands for NULL."""

    pattern: str
    prefix: str
    """What every match starts with."""
    example: str
    distinct: int
    """How many different values of the sample match. Copies of one value say no more about a shape than one does."""

    words: tuple[str, ...]
    """Frequent words in place of a code, such as 'pending'."""

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            fits = matches(pa.array([self.example]), self.pattern)[0]
        except pa.ArrowInvalid:
            fits = False
        require(fits and self.distinct > 0, "a format")

    most_exceptions = 0.45
    """The sample has shown that so many are typing errors."""

    @cached
    def _fits(self) -> ValueTest:
        return ValueTest(partial(matches, pattern=self.pattern))

    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        tested, broken = batch.is_filled(self.column), np.zeros(len(batch), np.bool_)
        rows = np.flatnonzero(tested & ~self._fits(batch, self.column))
        if len(rows):
            odd = batch.text(self.column).take(rows)
            is_usual = to_bools(pc.is_in(odd, pa.array(self.words, pa.string())))
            tested[rows] = broken[rows] = ~stands_for_null(odd) & ~is_usual
        return tested, broken

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        rows = self.doubtful_rows(batch, blamed)
        if not len(rows):
            return Suspicions.none()
        column, odds = (
            batch.columns[self.column],
            min(self.odds_in_bulk(_MOST_ODDS), self.distinct / _VALUES_FOR_EVEN_ODDS),
        )
        return offer_cells(batch, rows, self.column, odds, lambda _, text: self._explain(column, text), defers=True)

    def describe(self, columns: Sequence[Column]) -> LearnedRule:
        return self.stated(columns, "format", f"matches {self.pattern}")

    def _explain(self, column: Column, text: str) -> Explanation:
        if self.pattern == EMAIL:
            expected = "hold an e-mail address"
        elif not text.startswith(self.prefix):
            expected = f"start with {quote(self.prefix, column)}"
        else:
            expected = f"have a shape such as that of {quote(self.example, column)}"
        tidied = pa.array([text.strip(), text.strip().upper(), text.strip().lower()])
        suggested = next(iter(tidied.filter(matches(tidied, self.pattern)).to_pylist()), None)
        # A small letter among capitals may be a slip of the case, or another letter altogether.
        proof = Proof.CONCLUSIVE if suggested == text.strip() else Proof.NONE
        reason = f"{column.name} is {quote(text, column)}, but {self.record()} {expected}"
        return Explanation(Kind.PATTERN, text, suggested, float(suggested is not None), reason, proof=proof)


def propose_formats(sample: Batch) -> Iterator[Format]:
    for position, column in enumerate(sample.columns):
        is_code = column.held_as_text and column.domain is Domain.INTEGER and not column.is_quantity
        if not ((column.domain is Domain.TEXT or is_code) and may_be_quoted(sample, position)):
            continue
        tally = sample.text(position).drop_null().value_counts()
        tally = tally.filter(~are_sentinels(tally.field("values")))
        text, counts = tally.field("values"), tally.field("counts").to_numpy()
        words, has_digits = usual_sentinels(sample, position), matches(text, "[0-9]")
        if 2 * has_digits.sum() > len(text):
            is_word = ~has_digits & (counts >= max(CONVENTION_ROWS, CONVENTION_SHARE * counts.sum()))
            words, text, counts = words + text.filter(is_word).to_pylist(), text.filter(~is_word), counts[~is_word]
        learned = learn_pattern(Values(text, counts))
        # Digits of any length are what `Readable` asks for already.
        if learned and not (is_code and "+" in learned[0]):
            fits = matches(text, learned[0])
            if fits.any():
                example = text[int((counts * fits).argmax())].as_py()
                yield Format(position, *learned, example, int(fits.sum()), tuple(words))


DETECTOR = rule_detector("format", RuleSet[Format], propose_formats)
