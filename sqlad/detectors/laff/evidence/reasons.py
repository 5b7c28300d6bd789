"""Say why a cell is thought wrong, with counts that a query on the training rows gives back exactly."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Codes, Floats, Ints, kernel
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column
from sqlad.columns.wording import quote
from sqlad.detectors.laff.network.family import Weights
from sqlad.detectors.laff.network.lookup import Lookup, combination, places_of
from sqlad.detectors.laff.network.networks import Networks
from sqlad.detectors.laff.network.variables import Variable
from sqlad.detectors.laff.noise.rule import Judged
from sqlad.findings.finding import Evidence, Explanation, Kind
from sqlad.findings.proof import Proof

_WIDEST = 4
"""The most columns that a reason cites. More are more exact, and harder to read."""
_KEPT_CONTEXTS = 20_000
"""More use more memory, and spare more repeated work."""
_TELLING = 0.85
"""The share of a context's rows that must agree for it to say what belongs in a gap. Lower cites mere majorities."""
_COST_OF_A_CONDITION = 0.7
"""In nats: a condition must double the contrast to earn its place. A range costs three times that."""
_COST_WITHOUT_EVIDENCE = 5.0
"""Of a range that SQL cannot state, such as one of dates. Lower leaves more findings with no `evidence`."""


@kernel
def _pick_tables(
    lookup: Lookup,
    shares: Weights,
    usable: Bools,
    codes: Codes,
    blamed: Bools,
    costs: Floats,
    cells: Ints,
    picked: Ints,
) -> None:
    """For each cell (row, variable, repair, is a typo), the table that speaks most clearly for the repair.

    `codes` and `blamed` have a row for each cell.
    `picked` gets the family, the level's width, the repair's combination there, and the observed value's count.
    """
    for cell in range(len(cells)):
        row, variable, best = codes[cell], cells[cell, 1], -np.inf
        value = row[variable]
        for family in range(len(usable)):
            place, cost = -1, 0.0
            for width in range(1, min(lookup.widths[family], _WIDEST) + 1 if usable[family] else 0):
                member = lookup.members[family, width - 1]
                place = width - 1 if member == variable else place
                if member != variable and blamed[cell, member]:
                    break
                cost += costs[member] if member != variable else 0.0
                if place < 0:
                    continue
                mine = combination(lookup, family, width, row)
                row[variable] = cells[cell, 2]
                theirs = combination(lookup, family, width, row)
                row[variable] = value
                if theirs < 0:
                    break
                same = lookup.numbers[mine, 3] if mine >= 0 else 0.0
                contrast = np.log(lookup.numbers[theirs, 3] / max(same, 1.0)) - cost
                contrast += 2 * np.log(shares[theirs, place])
                # That a value is rare overall is the weakest of reasons, unless it is a typo.
                contrast -= 100 * (width == 1 and not cells[cell, 3])
                # A typo's text speaks for itself, so a context is cited only if most of its rows agree.
                contrast -= 100 * (width > 1 and cells[cell, 3] and shares[theirs, place] < 0.5)
                if contrast > best:
                    best = contrast
                    picked[cell, 0], picked[cell, 1], picked[cell, 2], picked[cell, 3] = family, width, theirs, same


class Context(NamedTuple):
    words: str
    """Such as " with city = 'Lyon'"."""
    columns: tuple[str, ...]
    evidence: Evidence
    is_exact: bool

    @property
    def has_a_majority(self) -> bool:
        return self.evidence.agree > 1 and 2 * self.evidence.agree >= self.evidence.total

    def names_the_value(self, usual_share: float) -> bool:
        """Other cells must at least halve the doubt that the value's share of all rows leaves."""
        needed = max(_TELLING, (1 + usual_share) / 2) if self.columns else _TELLING
        return self.evidence.agree > 1 and self.evidence.agree >= needed * self.evidence.total


class Explainer:
    def __init__(self, networks: Networks, families: Sequence[int]) -> None:
        """Evidence is taken from `families`."""
        self._networks, self._usable = networks, np.isin(np.arange(len(networks.families)), families)
        self._contexts: dict[tuple[int, ...], Context] = {}

    @cached
    def _shares(self) -> Weights:
        """For each combination and member, its share of the rows that match it in the other members."""
        lookup = self._networks.lookup
        shares = np.zeros((len(lookup.numbers), _WIDEST), np.float32)
        for family in np.flatnonzero(self._usable):
            for start, level in zip(
                lookup.starts[family], self._networks.families[family].levels[:_WIDEST], strict=False
            ):
                table = level.table
                shares[start + places_of(table.contexts), : len(table.codes)] = (table.counts / table.totals).T
        return shares

    def explain(self, batch: Batch, blamed: Bools, judged: Judged, proofs: Sequence[Proof]) -> list[Explanation]:
        networks, codes = self._networks, self._networks.encode(batch)
        columns = [batch.columns[variable.column] for variable in networks.variables]
        costs = np.array(list(map(_cost, networks.variables, columns)))
        cells, picked = (
            np.stack([*judged[:3], judged.typo_shares > 0.5], axis=1),
            np.zeros((len(judged.rows), 4), np.int64),
        )
        own = np.ascontiguousarray(codes[judged.rows])
        _pick_tables(networks.lookup, self._shares, self._usable, own, blamed[judged.rows], costs, cells, picked)
        known = self._contexts = self._contexts if len(self._contexts) < _KEPT_CONTEXTS else {}
        explanations = []
        for (row, number, repair, is_typo), (*table, copies), confidence, proof in zip(
            cells.tolist(), picked.tolist(), judged.repair_shares.tolist(), proofs, strict=True
        ):
            if (key := (number, *table)) not in known:
                known[key] = self._context(columns, *key)
            variable, code, context = networks.variables[number], codes[row, number], known[key]
            observed, suggested = batch.text(variable.column)[row].as_py(), variable.texts[repair].as_py()
            counts = networks.counts[number]
            is_lone = code >= variable.size or counts[code] <= 1
            kind = _kind_of(observed, is_typo, is_lone)
            if kind in (Kind.MISSING, Kind.UNSEEN) and not context.names_the_value(counts[repair] / counts.sum()):
                # The value is odd in any row, and this one does not say what belongs there.
                said = _rarity(kind, columns[number], observed, int(counts[variable.gaps].sum()), int(counts.sum()))
                explanations.append(Explanation(kind, observed, None, 0.0, said))
                continue
            said = _reason(kind, columns[number], observed, suggested, context, copies)
            evidence = context.evidence if context.is_exact else None
            explanations.append(
                Explanation(kind, observed, suggested, confidence, said, context.columns, evidence, proof)
            )
        return explanations

    def _context(self, columns: Sequence[Column], number: int, family: int, width: int, entry: int) -> Context:
        held, variables = self._networks.families[family], self._networks.variables
        table, place = held.levels[width - 1].table, held.members.index(number)
        after = entry - self._networks.lookup.starts[family, width - 1]
        entry = bisect_left(range(len(table.counts)), after, key=lambda at: at + table.contexts[at] + 1)
        members = zip(held.members, table.codes[:, entry].tolist(), strict=False)
        others = [(member, code) for member, code in members if member != number]
        said = [variables[member].condition(code, columns[member]) for member, code in others]
        condition = " AND ".join(sql for sql, _ in said) or "TRUE"
        return Context(
            " with " + " and ".join(words for _, words in said) if said else "",
            tuple(columns[member].name for member, _ in others),
            Evidence(condition, int(table.totals[place, entry]), int(table.counts[entry])),
            (held.is_complete or place != 1) and all(variables[at].can_be_stated(columns[at]) for at, _ in others),
        )


def _cost(variable: Variable, column: Column) -> float:
    return (
        _COST_OF_A_CONDITION * (1 + 2 * variable.is_binned)
        if variable.can_be_stated(column)
        else _COST_WITHOUT_EVIDENCE
    )


def _kind_of(observed: str | None, is_typo: bool, is_lone: bool) -> Kind:
    if observed is None or not observed.strip():
        return Kind.MISSING
    return Kind.TYPO if is_typo else Kind.UNSEEN if is_lone else Kind.CONFLICT


def _rarity(kind: Kind, column: Column, observed: str | None, gaps: int, rows: int) -> str:
    said = f"{column.name} is {quote(observed, column)}"
    if kind is Kind.MISSING:
        return f"{said}, but {rows - gaps:,} of {rows:,} rows have a value"
    return f"{said}, which no other of {rows:,} training rows has"


def _reason(
    kind: Kind, column: Column, observed: str | None, suggested: str | None, context: Context, copies: int
) -> str:
    """`copies` is how many rows of the context hold the observed value."""
    _, total, agree = context.evidence
    said, meant = f"{column.name} is {quote(observed, column)}", quote(suggested, column)
    support = f"{agree:,} of {total:,} rows{context.words} {'have' if agree > 1 else 'has'}"
    if kind is Kind.TYPO:
        return f"{said}, a near spelling of {meant}, which {support}"
    if kind is Kind.UNSEEN:
        return f"{said}, which no other training row has; {support} {meant}"
    if context.has_a_majority and (copies <= 1 or kind is Kind.MISSING):
        return f"{said}, but {support} {meant}"
    if context.has_a_majority:
        return f"{said}, but {support} {meant} and {copies:,} have {quote(observed, column)}"
    few = {0: "none", 1: "only 1"}.get(copies, f"only {copies:,}")
    return f"{said}, which {few} of {total:,} rows{context.words} {'have' if copies > 1 else 'has'}"
