"""The spelling detector's part: it doubts cells by their text, asks their rows, and says what may be repaired."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Codes, Ints, Keys, kernel, within
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Role
from sqlad.columns.wording import quote, unseen_difference
from sqlad.detectors.spelling.column import Cause, ColumnSpelling, Doubt
from sqlad.detectors.spelling.garbled import PaddingSurvey
from sqlad.detectors.spelling.row_evidence import ask_witnesses
from sqlad.detectors.spelling.variants import Difference
from sqlad.errors import require
from sqlad.findings.detector import CellCheck, Part, Suspicions
from sqlad.findings.finding import Evidence, Explanation, Kind
from sqlad.findings.proof import Proof
from sqlad.stats.hashing import NULL_KEY, KeyTable, group, keys_of, number_of
from sqlad.text.normal_forms import tidied

_LEAST_ODDS, _MOST_ODDS, _PROVEN_ODDS = 0.5, 50.0, 1e12
"""Without proof the odds are capped, so that a check which reads more of the row can explain the cell and prove it."""
_ONE_READING = 0.99
"""The share of the odds that one value must have for a repair. Lower repairs more typos to the wrong neighbour."""


class _Cell(NamedTuple):
    row: int
    spelling: ColumnSpelling
    doubt: Doubt
    naming: int
    """The column that names the suggestion, or -1."""


@dataclass(frozen=True)
class TableSpelling(Part):
    columns: tuple[ColumnSpelling, ...]
    padded: tuple[int, ...] = ()
    """The columns that are padded throughout."""

    @cached
    def uses(self) -> tuple[int, ...]:
        """The categories. Keys and free text are read if a row has them."""
        return tuple(spelling.column for spelling in self.columns if spelling.values)

    @property
    def judges(self) -> tuple[int, ...]:
        return self.uses

    def check_against(self, columns: Sequence[Column]) -> None:
        read = [witness.column for spelling in self.columns for witness in spelling.witnesses]
        require(
            within([*read, *(spelling.column for spelling in self.columns), *self.padded], len(columns)),
            "the columns of a spelling",
        )

    def cell_checks(self) -> Sequence[CellCheck]:
        return (self,)

    def survey(self, columns: Sequence[Column]) -> PaddingSurvey | None:
        return PaddingSurvey(columns, self.padded) if self.padded else None

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        doubts = batch.row_view(("spelling", id(self)), lambda: self._doubts(batch))
        if not len(doubted := doubts.nonzero()[0]):
            return Suspicions.none()
        by_column: dict[int, list[tuple[int, Doubt]]] = {}
        for row in doubted.tolist():
            for number, doubt in doubts[row]:
                if not blamed[row, self.columns[number].column]:
                    by_column.setdefault(number, []).append((row, doubt))
        cells = [cell for at, found in by_column.items() for cell in _with_rows(self.columns[at], found, batch, blamed)]
        odds = [_PROVEN_ODDS if cell.doubt.is_proven else min(cell.doubt.odds, _MOST_ODDS) for cell in cells]
        return Suspicions(
            np.array([cell.row for cell in cells], np.int64),
            np.array([cell.spelling.column for cell in cells], np.int64),
            np.array(odds, np.float64),
            np.ones(len(cells), np.bool_),
            lambda places: [_explain(cells[at], batch) for at in places.tolist()],
        )

    @cached
    def _undoubted(self) -> KeyTable:
        """The known values that are right, each key moved by its column. They clear most cells in one look-up."""
        keys = [np.empty(0, np.uint64)]
        for spelling in self.columns:
            if spelling.values:
                own = np.delete(keys_of(spelling.values.texts), list(spelling.known_doubts))
                keys.append(np.append(own, NULL_KEY) + np.uint64(spelling.column))
        return KeyTable(np.concatenate(keys), room=4096)

    def _doubts(self, batch: Batch) -> np.ndarray:
        """For each row None, or a list of a place in `columns` with its doubt. Each distinct text is judged once."""
        found, unclear = np.full(len(batch), None, object), {}
        if categories := list(filter(batch.has, self.uses)):
            (keys, places), known = batch.keys_together(categories), self._undoubted
            are_unclear, counts = np.empty((len(places), len(batch)), np.bool_), np.empty_like(places)
            _mark_unknown(known.slots, known.held, np.array(categories), keys, places, are_unclear, counts)
            unclear = {categories[at]: are_unclear[at] for at in np.flatnonzero(counts)}
        for number, spelling in enumerate(self.columns):
            if spelling.column in unclear or (not spelling.values and batch.has(spelling.column)):
                text = batch.text(spelling.column)
                rows: Ints = np.flatnonzero(unclear[spelling.column] if spelling.values else spelling.may_doubt(text))
                if not len(rows):
                    continue
                which, firsts = group(keys_of(text.take(rows)))
                doubts = spelling.doubts(text.take(rows[firsts]))
                doubted = np.isin(which, list(doubts))
                for row, at in zip(rows[doubted].tolist(), which[doubted].tolist(), strict=True):
                    found[row] = [*(found[row] or ()), (number, doubts[at])]
        return found


@kernel
def _mark_unknown(
    slots: Codes, held: Keys, columns: Ints, keys: Keys, places: Ints, unknown: Bools, counts: Ints
) -> None:
    """`unknown` has the shape (columns, rows)."""
    for at, column in enumerate(columns):
        own, count = unknown[at], 0
        for row, key in enumerate(keys[places[at]]):
            own[row] = number_of(slots, held, key + np.uint64(column)) < 0
            count += own[row]
        counts[at] = count


def _with_rows(
    spelling: ColumnSpelling, doubts: list[tuple[int, Doubt]], batch: Batch, blamed: Bools
) -> Iterator[_Cell]:
    """The doubts that are left once the rest of each row has spoken. What repeats was decided at training."""
    asked = [(row, doubt) for row, doubt in doubts if doubt.cause in (Cause.TYPO, Cause.VARIANT)]
    yield from (_Cell(row, spelling, doubt, -1) for row, doubt in doubts if doubt.cause in (Cause.DAMAGE, Cause.WORD))
    if not asked or not spelling.values:
        return
    rows, meant = np.array([row for row, _ in asked]), [doubt.meant for _, doubt in asked]
    said = ask_witnesses(spelling.witnesses, batch.take(rows), spelling.values.texts.take(meant), blamed[rows])
    texts: pa.StringArray = batch.text(spelling.column).take(rows)
    for (row, doubt), text, ratio, is_opposed, naming in zip(
        asked, texts.to_pylist(), *(each.tolist() for each in said), strict=True
    ):
        if doubt.copies <= 1 and not doubt.is_proven:
            doubt = doubt._replace(odds=doubt.odds * ratio)
        if doubt.odds >= _LEAST_ODDS:
            if is_opposed and doubt.relation is Difference.CASE:
                doubt = doubt._replace(is_proven=False)
            elif doubt.cause is Cause.TYPO and not is_opposed and doubt.suggested:
                counts, is_clear = (
                    (doubt.copies, int(spelling.values.counts[doubt.meant])),
                    doubt.confidence > _ONE_READING,
                )
                is_sure = doubt.odds >= _MOST_ODDS and doubt.suggested == tidied(doubt.suggested)
                is_proven = is_sure and spelling.process.proves(text, doubt.suggested, counts, naming >= 0, is_clear)
                doubt = doubt._replace(is_proven=is_proven)
            yield _Cell(row, spelling, doubt, naming)


def _explain(cell: _Cell, batch: Batch) -> Explanation:
    spelling, doubt, column = cell.spelling, cell.doubt, batch.columns[cell.spelling.column]
    text = batch.text(spelling.column)[cell.row].as_py()
    observed, suggested, proof = text, doubt.suggested, Proof.CONCLUSIVE if doubt.is_proven else Proof.NONE
    wrong, right, verb = text, suggested, "is"
    if doubt.part and doubt.part[0] != text and (column.role is Role.TEXT or doubt.cause is Cause.WORD):
        (wrong, right), verb = doubt.part, "holds"
        if column.role is Role.TEXT:
            # Free text may be private, and a suggestion stands for a whole cell. So only the reason has the word.
            observed, suggested, proof = wrong, None, Proof.NONE
    reason = f"{column.name} {verb} {quote(wrong, column, right)}"
    if right is None:
        reason += f", {doubt.relation}"
    else:
        reason += f"{unseen_difference(wrong, right)}, {doubt.relation} {quote(right, column, wrong)}"
    evidence, context = None, tuple[str, ...]()
    if doubt.cause is Cause.WORD and spelling.words:
        reason += f", which is in at least {spelling.words.counts[doubt.meant]:,} other values"
    elif doubt.meant >= 0 and spelling.values and spelling.values.texts[doubt.meant].as_py() == suggested:
        agree, rows = int(spelling.values.counts[doubt.meant]), spelling.rows
        evidence = Evidence("TRUE", rows, agree) if rows else None
        reason += f", which {agree:,} {f'of {rows:,}' if rows else 'sampled'} rows {'have' if agree > 1 else 'has'}"
    if cell.naming >= 0 and doubt.cause is Cause.TYPO:
        witness = batch.columns[cell.naming]
        value, context = batch.text(cell.naming)[cell.row].as_py(), (witness.name,)
        reason += f" and which goes with {witness.name} = {quote(value, witness)}"
    return Explanation(
        Kind.TYPO, observed, suggested, doubt.confidence * bool(suggested), reason, context, evidence, proof
    )
