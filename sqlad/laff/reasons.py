"""Say why a cell is thought wrong, with counts that a query on the training rows gives back exactly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Codes, Floats, Ints, kernel
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.columns.spelling import quote
from sqlad.findings.finding import Evidence, Explanation, Kind
from sqlad.laff.lookup import Lookup, combination
from sqlad.laff.networks import Networks

_COST_OF_A_CONDITION = 0.7
"""In nats: a further condition must double the contrast to earn its place in a sentence."""


class Accused(NamedTuple):
    """Cells to explain."""

    rows: Ints
    variables: Ints
    repairs: Ints
    confidences: Floats
    are_typos: Bools


@kernel
def _pick_tables(
    lookup: Lookup, usable: Bools, codes: Codes, blamed: Bools, stated: Bools, cells: Ints, row: Codes, picked: Ints
) -> None:
    """For each cell (row, variable, repair), the table that speaks most clearly for the repair and against the value.

    `picked` gets the family, the level's width, the repair's combination there, and the observed value's count.
    """
    for cell in range(len(cells)):
        number, variable, best = cells[cell, 0], cells[cell, 1], -np.inf
        for other in range(len(row)):
            row[other] = codes[number, other]
        for family in range(len(usable)):
            holds_it = False
            for width in range(1, lookup.widths[family] + 1 if usable[family] else 0):
                member = lookup.members[family, width - 1]
                holds_it = holds_it or member == variable
                if member != variable and (blamed[number, member] or not stated[member]):
                    break
                if not holds_it:
                    continue
                mine = combination(lookup, family, width, row)
                row[variable] = cells[cell, 2]
                theirs = combination(lookup, family, width, row)
                row[variable] = codes[number, variable]
                if theirs < 0:
                    break
                same = lookup.numbers[mine, 3] if mine >= 0 else 0.0
                contrast = np.log(lookup.numbers[theirs, 3] / max(same, 1.0)) - _COST_OF_A_CONDITION * width
                # That a value is rare overall is the weakest of reasons.
                contrast -= 100 * (width == 1)
                if contrast > best:
                    best = contrast
                    picked[cell, 0], picked[cell, 1], picked[cell, 2], picked[cell, 3] = family, width, theirs, same


class Explainer:
    def __init__(self, networks: Networks, columns: Sequence[Column], usable: Bools, counts: Sequence[Ints]) -> None:
        """`usable` marks the families that were counted over all rows. `counts` are those of each variable's values."""
        self._networks, self._usable, self._counts = networks, usable, counts
        self._columns = [columns[variable.column] for variable in networks.variables]
        self._stated = np.array([v.can_be_stated(c) for v, c in zip(networks.variables, self._columns, strict=True)])
        self._contexts: dict[tuple[int, int, int, int], tuple[str, tuple[str, ...], Evidence, bool]] = {}

    def explain(self, batch: Batch, codes: Codes, blamed: Bools, accused: Accused) -> list[Explanation]:
        cells = np.stack(accused[:3], axis=1).astype(np.int64)
        picked = np.zeros((len(cells), 4), np.int64)
        row = np.empty(codes.shape[1], np.int32)
        _pick_tables(self._networks.lookup, self._usable, codes, blamed, self._stated, cells, row, picked)
        observed = codes[accused.rows, accused.variables].tolist()
        details = zip(cells.tolist(), observed, picked.tolist(), *(a.tolist() for a in accused[3:]), strict=True)
        return [self._explain(batch, *detail) for detail in details]

    def _explain(
        self, batch: Batch, cell: list[int], code: int, picked: list[int], confidence: float, is_typo: bool
    ) -> Explanation:
        row, number, repair = cell
        variable, column, counts = self._networks.variables[number], self._columns[number], self._counts[number]
        observed, suggested = batch.text(variable.column)[row].as_py(), variable.texts[repair].as_py()
        rows_with, context, evidence, is_exact = self._context(number, *picked[:3])
        said, meant = f"{column.name} is {quote(observed, column)}", quote(suggested, column)
        support = f"{evidence.agree:,} of {evidence.total:,} rows{rows_with} {'have' if evidence.agree > 1 else 'has'}"
        if observed is None or not observed.strip():
            kind, reason = Kind.MISSING, f"{said}, but {support} {meant}"
        elif is_typo:
            kind, reason = Kind.TYPO, f"{said}, a near spelling of {meant}, which {support}"
        elif code >= variable.size or counts[code] <= 1:
            kind, reason = Kind.UNSEEN, f"{said}, which no other training row has; {support} {meant}"
        else:
            kind, reason = Kind.CONFLICT, f"{said}, but {support} {meant}"
            if 2 * evidence.agree < evidence.total or picked[3] > 1:
                reason += f" and {_how_many(picked[3])} {quote(observed, column)}"
        return Explanation(kind, observed, suggested, confidence, reason, context, evidence if is_exact else None)

    def _context(self, number: int, family: int, width: int, entry: int) -> tuple[str, tuple[str, ...], Evidence, bool]:
        key = number, family, width, entry
        if key not in self._contexts:
            if len(self._contexts) > 100_000:
                self._contexts = {}
            held = self._networks.families[family]
            table, place = held.levels[width - 1].table, held.members.index(number)
            entry -= self._networks.lookup.starts[family, width - 1]
            members = zip(held.members, table.codes[:, entry].tolist(), strict=False)
            others = [(member, code) for member, code in members if member != number]
            said = [self._networks.variables[member].condition(code, self._columns[member]) for member, code in others]
            condition = " AND ".join(sql for sql, _ in said) or "TRUE"
            self._contexts[key] = (
                " with " + " and ".join(words for _, words in said) if said else "",
                tuple(self._columns[member].name for member, _ in others),
                Evidence(condition, int(table.totals[place, entry]), int(table.counts[entry])),
                held.is_complete or place != 1,
            )
        return self._contexts[key]


def _how_many(count: int) -> str:
    return {0: "none has", 1: "only 1 has"}.get(count, f"{count:,} have")
