"""A value that another cell of its row spells out: a postcode in the address, a year in the title, an id in the URL."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sqlad.arrays import Bools, Codes, kernel, text_bytes
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain, Role
from sqlad.columns.wording import quote
from sqlad.detectors.rules.prose import may_be_quoted
from sqlad.detectors.rules.rule import Rule, cell_text, offer
from sqlad.detectors.rules.rule_set import RuleSet, rule_detector
from sqlad.errors import require
from sqlad.findings.detector import LearnedRule, Suspicions
from sqlad.findings.finding import Explanation, Kind
from sqlad.text.gaps import are_sentinels
from sqlad.text.patterns import matches

_PROBED_ROWS, _FIRST_ROWS, _MOST_COLUMNS = 300, 8, 80
"""That a pair is tried on, that it is first tried on, and the columns that are paired. More take longer."""
_FEWEST_ROWS, _HOLDS, _BY_CHANCE = 50, 0.9, 0.3
"""The probed rows that must hold it, their share, and that of other rows' cells which may. Looser takes in luck."""
_MOST_ODDS = 10.0
"""For each of the two cells. Higher overrules checks that know the value."""
_PLAIN = r"^[A-Za-z0-9]+( [A-Za-z0-9]+)*$"
"""Accents and marks are often dropped, as from a name in an e-mail address."""
_SMALL_BYTES = np.frombuffer(bytes(range(256)).lower(), np.uint8)


@dataclass(frozen=True)
class Contained(Rule):
    """The text of `part` occurs in that of `whole`, in any letter case."""

    part: int
    whole: int

    most_exceptions = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.part != self.whole, "a pair of columns")

    @property
    def uses(self) -> tuple[int, ...]:
        return self.part, self.whole

    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        parts, wholes = map(batch.text, self.uses)
        tested, found = batch.is_filled(self.part) & batch.is_filled(self.whole), np.empty(len(batch), np.bool_)
        _occur(*text_bytes(parts), *text_bytes(wholes), _SMALL_BYTES, found)
        if (broken := tested & ~found).any():
            own, others = parts.filter(broken), wholes.filter(broken)
            tested[broken] = matches(own, _PLAIN) & ~are_sentinels(own) & ~are_sentinels(others)
        return tested, tested & ~found

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        rows, (part, whole) = self.doubtful_rows(batch, blamed), (batch.columns[at] for at in self.uses)

        def explain(place: int, which: int) -> Explanation:
            texts = [cell_text(batch, rows[place], at) for at in self.uses]
            reason = (
                f"{part.name} is {quote(texts[0], part)}, which {whole.name} = {quote(texts[1], whole)} does not hold, "
                f"as it does in {self.record()}"
            )
            return Explanation(Kind.CONFLICT, texts[which], None, 0.0, reason, ((whole, part)[which].name,))

        odds = np.full((len(rows), 2), self.odds(_MOST_ODDS))
        return replace(offer(rows, self.uses, odds, explain), defers=True)

    def describe(self, columns: Sequence[Column]) -> LearnedRule:
        part, whole = (columns[at].name for at in self.uses)
        return LearnedRule("part", part, [whole], f"{part} is part of {whole}", self.held, self.tested, self)


@kernel
def _occur(
    part_starts: Codes, parts: np.ndarray, whole_starts: Codes, wholes: np.ndarray, small: np.ndarray, found: Bools
) -> None:
    for row in range(len(found)):
        first, length, same = part_starts[row], part_starts[row + 1] - part_starts[row], 0
        for start in range(whole_starts[row], whole_starts[row + 1] - length + 1):
            same = 0
            while same < length and small[parts[first + same]] == small[wholes[start + same]]:
                same += 1
            if same == length:
                break
        found[row] = same == length


def propose_parts(sample: Batch) -> Iterator[Contained]:
    usable = (at for at, c in enumerate(sample.columns) if c.role is not Role.IGNORED and c.domain is not Domain.REAL)
    quotable = [at for at in list(usable)[:_MOST_COLUMNS] if may_be_quoted(sample, at)]
    wholes = [at for at in quotable if sample.columns[at].domain is Domain.TEXT]
    probe = sample.take(sample.random_rows(_PROBED_ROWS))
    cells = {at: [(text or "").lower() for text in probe.text(at).to_pylist()] for at in quotable if wholes}
    for part, own in cells.items():
        filled = [row for row, text in enumerate(own) if text]
        for whole in wholes if len(filled) >= _FEWEST_ROWS else ():
            others = cells[whole]
            if 2 * sum(own[row] in others[row] != own[row] for row in filled[:_FIRST_ROWS]) < _FIRST_ROWS:
                continue
            rows = [row for row in filled if others[row]]
            held = sum(own[row] in others[row] for row in rows)
            by_chance = sum(own[row] in others[other] for row, other in zip(rows, np.roll(rows, 1), strict=True))
            if held >= max(_FEWEST_ROWS, _HOLDS * len(rows)) and by_chance <= _BY_CHANCE * len(rows):
                yield Contained(part, whole)


DETECTOR = rule_detector("contained", RuleSet[Contained], propose_parts)
