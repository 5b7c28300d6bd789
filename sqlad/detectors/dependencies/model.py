"""The dependencies that a model holds, and their vote on each cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Codes, Floats, Ints, Keys, within
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain, Role
from sqlad.columns.wording import equals, quote
from sqlad.detectors.dependencies.groups import Groups
from sqlad.detectors.dependencies.odds import weights_of
from sqlad.errors import require
from sqlad.findings.detector import CellCheck, LearnedRule, Part, Suspicions
from sqlad.findings.finding import Evidence, Explanation, Kind
from sqlad.findings.proof import FEWEST_AGREEING, Proof, name_one_value
from sqlad.stats.hashing import KeyTable, combine, keys_of
from sqlad.text.normal_forms import tidied

_EXACT, _FEWEST_ROWS = 0.01, 20
"""The share of exceptions, and the rows, of a group that proves a real value wrong. Looser takes habits for rules."""


class Ballot(NamedTuple):
    """How some rows stand in one dependency. Arrays have an element for each row."""

    groups: Codes
    pairs: Codes
    """-1 where training had no such group, or pair."""
    odds: Floats
    holds: Bools
    """It has the value that other rows make the usual one."""
    meant: Keys


@dataclass(frozen=True)
class Dependency:
    members: tuple[int, ...]
    """Columns: the dependent, then its determinants."""
    groups: Groups
    is_listed: bool
    odds: Floats | None = None
    """By pair, that its value is wrong. None if the dependency has no vote."""
    new_odds: Floats | None = None
    """By group, against a value that it has not had."""
    is_final: bool = False
    """Sources report on each group, and err in several columns at once. So no other dependency has a say."""

    def __post_init__(self) -> None:
        require(len(set(self.members)) == len(self.members) == len(self.groups.texts), "a dependency's columns")
        require(len(self.groups.counts) and (self.odds is None) == (self.new_odds is None), "a dependency")
        if self.odds is not None and self.new_odds is not None:
            require(len(self.members) == 2, "a dependency's columns")
            for odds, like in ((self.odds, self.groups.counts), (self.new_odds, self.groups.agree)):
                require(odds.shape == like.shape and (np.isfinite(odds) & (odds >= 0)).all(), "a dependency's odds")

    @cached
    def _keys(self) -> list[Keys]:
        """Of each member, by pair."""
        return [keys_of(texts)[codes] for texts, codes in zip(self.groups.texts, self.groups.codes, strict=True)]

    @cached
    def _index(self) -> tuple[KeyTable, KeyTable, KeyTable, Keys]:
        """The groups, the pairs, the values that are usual somewhere, and each group's usual value."""
        (values, named), usual = self._keys, self.groups.usual
        homes = KeyTable(values[usual[self.groups.agree > 1]])
        return KeyTable(named[usual]), KeyTable(combine(self._keys, len(values))), homes, values[usual]

    def may_be_broken(self, batch: Batch) -> Bools:
        named, _, _, meant = self._index
        groups = named.find(batch.keys(self.members[1]))
        return (groups >= 0) & (meant[groups] != batch.keys(self.members[0]))

    def has_a_home(self, values: Keys) -> Bools:
        return self._index[2].find(values) >= 0

    def ballot(self, batch: Batch, rows: Ints, blamed: Bools) -> Ballot:
        named, known, _, meant = self._index
        values, names = (batch.keys(member)[rows] for member in self.members)
        groups, pairs = named.find(names), known.find(combine([values, names], len(rows)))
        groups[blamed[rows, self.members[0]] | blamed[rows, self.members[1]]] = -1
        odds, agrees = np.zeros(len(rows)), values == meant[groups]
        if self.odds is not None and self.new_odds is not None:
            is_doubted = self.is_final or batch.columns[self.members[0]].domain is not Domain.TEXT
            odds = np.where(
                pairs >= 0, self.odds[pairs], self.new_odds[groups] * (is_doubted | self.has_a_home(values))
            )
        holds = (groups >= 0) & agrees & (self.groups.agree[groups] > 1)
        return Ballot(groups, pairs, odds * (groups >= 0), holds, meant[groups])


@dataclass(frozen=True)
class Dependencies(Part):
    dependencies: tuple[Dependency, ...]

    def check_against(self, columns: Sequence[Column]) -> None:
        require(all(within(each.members, len(columns)) for each in self.dependencies), "a dependency's columns")

    def cell_checks(self) -> Sequence[CellCheck]:
        return [Vote(self.dependencies)] if any(each.odds is not None for each in self.dependencies) else []

    def describe(self, columns: Sequence[Column]) -> Iterator[LearnedRule]:
        for each in self.dependencies:
            name, *context = (columns[member].name for member in each.members)
            claim = f"{' and '.join(context)} determine{'s' if len(context) == 1 else ''} {name}"
            if each.is_listed:
                yield LearnedRule("dependency", name, context, claim, each.groups.held, each.groups.tested, each)


class Vote:
    """A cell is doubted if more of its determinants name another value than name its own."""

    def __init__(self, dependencies: Sequence[Dependency]) -> None:
        self._voters = [each for each in dependencies if each.odds is not None]
        self.judges = tuple(sorted({each.members[0] for each in self._voters}))
        self._witnesses = [each for each in dependencies if len(each.members) == 2 and each.members[0] in self.judges]
        self.uses = tuple(sorted({member for each in self._witnesses for member in each.members}))

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        # `laff_predict` is given partial rows.
        absent = {column for column in self.uses if not batch.has(column)}
        asked: dict[int, Bools] = {}
        for voter in self._voters:
            if absent.isdisjoint(voter.members) and (broken := voter.may_be_broken(batch)).any():
                asked[voter.members[0]] = broken | asked.get(voter.members[0], False)
        counts = [
            _Count(batch, blamed, np.flatnonzero(broken), self._witnesses_of(column, absent))
            for column, broken in asked.items()
        ]
        cells = [(count, place) for count in counts for place in np.flatnonzero(count.odds).tolist()]
        if not cells:
            return Suspicions.none()
        rows, columns, odds, by = (np.concatenate(each) for each in zip(*(c.offers() for c in counts), strict=True))
        # Where one cell speaks against several others, it is the likelier to be wrong, or the row is a real exception.
        _, speakers, times = np.unique(rows * len(batch.columns) + by, return_inverse=True, return_counts=True)
        odds = np.where((times[speakers] > 1) & (by >= 0), 0, odds)

        def explain(places: Ints) -> list[Explanation]:
            return [cells[place][0].explain(cells[place][1]) for place in places.tolist()]

        return Suspicions(rows, columns, odds, np.ones(len(rows), np.bool_), explain, defers=True)

    def _witnesses_of(self, column: int, absent: set[int]) -> list[Dependency]:
        return [each for each in self._witnesses if each.members[0] == column and absent.isdisjoint(each.members)]


class _Count:
    """The votes on one column's cells in some rows."""

    def __init__(self, batch: Batch, blamed: Bools, rows: Ints, witnesses: Sequence[Dependency]) -> None:
        self._batch, self._rows, self._column = batch, rows, witnesses[0].members[0]
        self._witnesses = [each for each in witnesses if each.is_final] or witnesses
        self._ballots = [each.ballot(batch, rows, blamed) for each in self._witnesses]
        odds, holds = (np.array([getattr(ballot, name) for ballot in self._ballots]) for name in ("odds", "holds"))
        self._speakers, self._against = odds.argmax(axis=0), (odds > 1).sum(axis=0)
        self.odds = odds.max(axis=0) * (self._against > holds.sum(axis=0))

    def offers(self) -> tuple[Ints, Ints, Floats, Ints]:
        """Each doubted cell's row, column and odds, and the column that alone speaks against a known value, or -1."""
        kept = np.flatnonzero(self.odds)
        columns = np.array([-1 if each.is_final else each.members[1] for each in self._witnesses])
        is_known = self._witnesses[0].has_a_home(self._batch.keys(self._column)[self._rows])
        by = np.where((self._against == 1) & is_known, columns[self._speakers], -1)
        return self._rows[kept], np.full(len(kept), self._column), self.odds[kept], by[kept]

    def explain(self, place: int) -> Explanation:
        batch, row = self._batch, self._rows[place]
        speaker, ballot = self._witnesses[self._speakers[place]], self._ballots[self._speakers[place]]
        groups, group, pair = speaker.groups, ballot.groups[place], ballot.pairs[place]
        column, named = (batch.columns[member] for member in speaker.members)
        observed, name = (batch.text(member)[row].as_py() for member in speaker.members)
        suggested = groups.texts[0][groups.values[groups.usual[group]]].as_py()
        evidence = Evidence(equals(named, name), int(groups.totals[group]), int(groups.agree[group]))
        copies, is_gap = int(groups.counts[pair]) if pair >= 0 else 0, not (observed and observed.strip())
        reason = (
            f"{column.name} is {quote(observed, column)}, but {evidence.agree:,} of {evidence.total:,} rows with "
            f"{named.name} = {quote(name, named)} have {quote(suggested, column)}"
        )
        if copies > 1 and not is_gap:
            reason += f" and {copies:,} have {quote(observed, column)}"
        if not is_gap and (gaps := evidence.total - int(groups.sizes[group])) > max(copies, 1):
            reason += f", while {gaps:,} have no value"
        own, whole = weights_of(groups)
        confidence = own[groups.usual[group]] / (whole[group] - (own[pair] if pair >= 0 else 0))
        is_typo = not is_gap and pair >= 0 and groups.is_slip[pair]
        kind = Kind.MISSING if is_gap else Kind.TYPO if is_typo else Kind.CONFLICT
        proof = Proof.NONE
        if suggested == tidied(suggested) and is_gap and evidence.agree >= FEWEST_AGREEING:
            proof = Proof.SUFFICIENT
        elif suggested == tidied(suggested) and name_one_value(evidence.agree, evidence.total - evidence.agree):
            is_settled = column.role is Role.CATEGORY and self._is_settled(place, ballot.meant[place])
            proof = Proof.CONCLUSIVE if is_settled else Proof.PARTIAL
        return Explanation(kind, observed, suggested, confidence, reason, (named.name,), evidence, proof)

    def _is_settled(self, place: int, meant: np.uint64) -> bool:
        """The value belongs elsewhere, and two cells all but always name another. One could itself be wrong."""
        value, exact = self._batch.keys(self._column)[self._rows[place : place + 1]], 0
        for witness, ballot in zip(self._witnesses, self._ballots, strict=True):
            groups, group, pair = witness.groups, ballot.groups[place], ballot.pairs[place]
            if group >= 0 and ballot.meant[place] != meant and witness.is_listed:
                return False
            # Without a copy in training the row is from a later load, any part of which may be like it.
            if min(group, pair) >= 0 and groups.is_exact and witness.has_a_home(value)[0]:
                exact += groups.agree[group] >= _FEWEST_ROWS and groups.counts[pair] <= max(
                    1, _EXACT * groups.agree[group]
                )
        return exact > 1
