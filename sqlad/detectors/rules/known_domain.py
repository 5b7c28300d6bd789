"""A column of countries, phone numbers or the like. An invalid value is a finding, and a valid one is not a typo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from sqlad.arrays import Bools, to_bools
from sqlad.caching import cached
from sqlad.columns.batch import Batch
from sqlad.columns.column import SET_BY_ROLES, Column, Domain, Role
from sqlad.columns.value_test import ValueTest
from sqlad.columns.wording import quote
from sqlad.detectors.rules.rule import ColumnRule, offer_cells
from sqlad.detectors.rules.rule_set import RuleSet, rule_detector
from sqlad.errors import require
from sqlad.findings.detector import Clearance, LearnedRule, Suspicions
from sqlad.findings.finding import Explanation, Kind
from sqlad.findings.proof import Proof
from sqlad.text.domains import DOMAINS, KnownDomain, bare, known_domain_of
from sqlad.text.gaps import are_sentinels
from sqlad.text.patterns import matches

_MOST_ODDS = 100.0
"""Higher blames this cell before a rival that another check is sure of."""
_FEWEST_COPIES, _OF_THE_TYPICAL = 3, 0.25
"""An invalid value is meant if it has so many rows, and this share of a typical value's. More flag local codes."""
_FEWEST_ALONE = 10
"""The same for a valid code of another length. Fewer excuse a code that has lost a letter."""
_MOST_UNLISTED = 0.02
"""The share of rows with unlisted codes up to which they are errors. Higher flags the codes of other lists."""
_CODE = r"^\s*\S{1,4}\s*$"
_SHORTEST_NAME = 5
"""Shorter names are one edit from each other by chance."""
_MOST_MEANT = 1_000
"""More make a model larger."""
_FORMS = {"country_2": ("alpha_2", "alpha_3"), "country_3": ("alpha_3", "alpha_2")}


@dataclass(frozen=True)
class InDomain(ColumnRule):
    tag: str
    meant: tuple[str, ...]
    """Invalid values that the column uses as it does valid ones."""
    has_rivals: bool
    """The column also follows another list, such as the Olympic one, or has numbers from abroad. Those pass."""
    usual_names: tuple[str, ...]
    """The commonest name of each member. Another name or code for one of these splits its rows."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.tag in DOMAINS, "a known domain")

    @property
    def domain(self) -> KnownDomain:
        return DOMAINS[self.tag]

    @cached
    def _is_valid(self) -> ValueTest:
        return ValueTest(self.domain.valid)

    def _valid(self, batch: Batch) -> Bools:
        return batch.row_view(("valid", self.column, self.tag), lambda: self._is_valid(batch, self.column))

    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        text, valid = batch.text(self.column), self._valid(batch)
        broken = batch.is_filled(self.column) & ~valid
        if broken.any():
            odd = text.filter(broken).dictionary_encode()
            broken[broken] = self._are_wrong(odd.dictionary)[odd.indices.to_numpy()]
        if self.usual_names:
            broken |= self._is_an_alias(batch, self.column)
        return valid | broken, broken

    @cached
    def _is_an_alias(self) -> ValueTest:
        return ValueTest(self._are_aliases)

    def _are_aliases(self, text: pa.StringArray) -> Bools:
        """'N/A' is not Namibia."""
        return np.array([bool(self._usual_name(value)) for value in text.to_pylist()], np.bool_) & ~are_sentinels(text)

    def _usual_name(self, alias: str | None) -> str | None:
        assert self.domain.members
        usual = self._by_member.get(self.domain.members().get(bare(alias or "")))
        return usual if usual and bare(usual) != bare(alias or "") else None

    @cached
    def _by_member(self) -> dict[str | None, str]:
        return dict(_members_named(self.domain, self.usual_names))

    def _are_wrong(self, invalid: pa.StringArray) -> Bools:
        wrong = ~are_sentinels(invalid) & ~to_bools(pc.is_in(invalid, pa.array(self.meant, pa.string())))
        if self.domain.is_of_names:
            return wrong & np.array([self._misspelled(value) is not None for value in invalid.to_pylist()])
        if self.has_rivals:
            wrong &= ~matches(invalid, self.domain.looks) & (not self.tag.startswith("postcode"))
        # A name among codes may be a place that the list does not cover.
        return wrong & matches(invalid, _CODE) if self.domain.listed else wrong

    def _misspelled(self, value: str) -> str | None:
        """The listed name that is one edit away. Any other unlisted name may be informal, historical or a region's."""
        if not self.domain.listed or len(bare(value)) < _SHORTEST_NAME:
            return None
        nearest = process.extractOne(bare(value), list(self.domain.listed()), scorer=OSA.distance, score_cutoff=1)
        # A letter before a name makes another name, as in 'Prussia' and 'S.Korea'.
        return nearest[0] if nearest and nearest[0] != bare(value)[1:] else None

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        column = batch.columns[self.column]

        def explain(_: int, text: str) -> Explanation:
            reason = f"{column.name} is {quote(text, column)}, which is "
            if self.usual_names and (usual := self._usual_name(text)):
                reason += f"another name for {quote(usual, column)}, which the column also has"
                return Explanation(Kind.TYPO, text, usual, 1.0, reason)
            if code := _in_standard_form(text, self.tag):
                reason += f"another code for {quote(code, column)}; {self.record()} hold a code of that length"
                return Explanation(Kind.PATTERN, text, code, 1.0, reason)
            reason += f"not {self.domain.member}; {self.record()} hold one"
            return Explanation(Kind.PATTERN, text, None, 0.0, reason)

        rows, odds = self.doubtful_rows(batch, blamed), self.odds_in_bulk(_MOST_ODDS)
        clearance = Clearance(column.name, lambda rows: self._valid(batch)[rows], self._refutes)
        return replace(offer_cells(batch, rows, self.column, odds, explain, defers=True), clearances=[clearance])

    def _refutes(self, said: Explanation) -> bool:
        """A valid value can still be a dirtier form of another, or disagree with its row."""
        if said.kind not in (Kind.TYPO, Kind.UNSEEN, Kind.PATTERN) or (said.context and said.proof is not Proof.NONE):
            return False
        observed, suggested = bare(said.observed or ""), bare(said.suggested or "")
        if self.domain.listed:
            # 'USA' beside 'United States' is another name for the same thing, and 'IN' beside 'IL' is not.
            shorter, longer = sorted(map(len, (observed, suggested)))
            is_short_form = self.domain.is_of_names and 2 * shorter < longer
            return not suggested or not (observed == suggested or is_short_form)
        # A slip often leaves a well-formed address or number, so only its shape and its rarity are answered.
        return said.proof is Proof.NONE and (said.kind is not Kind.TYPO or self.tag.startswith("postcode"))

    def describe(self, columns: Sequence[Column]) -> LearnedRule:
        return self.stated(columns, "domain", f"is {self.domain.member}")


def _members_named(domain: KnownDomain, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    members = domain.members() if domain.members else {}
    return ((members[bare(name)], name) for name in names if bare(name) in members)


def _in_standard_form(value: str, tag: str) -> str | None:
    """ISO 3166 gives a country two codes. For one of them, this is the other, if the domain has that form."""
    if tag not in _FORMS or not value.isupper():
        return None
    own, other = _FORMS[tag]
    code: str | None = getattr(import_module("pycountry").countries.get(**{other: value}), own, None)
    return code


def are_codes_of_one_thing(first: str, second: str) -> bool:
    return {len(first), len(second)} == {2, 3} and any(_in_standard_form(first, tag) == second for tag in _FORMS)


def propose_domains(sample: Batch) -> Iterator[InDomain]:
    for position, column in enumerate(sample.columns):
        is_code = column.domain is Domain.TEXT or (column.domain is Domain.INTEGER and not column.is_quantity)
        if not is_code or column.role is Role.IGNORED or (column.role is Role.TEXT and column.note == SET_BY_ROLES):
            continue
        distinct, counts = sample.text(position).drop_null().value_counts().flatten()
        if domain := known_domain_of(column.name, distinct, counts := counts.to_numpy()):
            invalid = ~domain.valid(distinct) & ~are_sentinels(distinct)
            valid = np.sort(counts[~invalid])
            typical = valid[np.searchsorted(np.cumsum(valid), valid.sum() / 2)]
            needed = max(_FEWEST_COPIES, _OF_THE_TYPICAL * typical)
            meant = distinct.filter(invalid & (counts >= needed)).to_pylist()[:_MOST_MEANT]
            # A code of the other form splits no group if it is the only one that its country has here.
            for value in distinct.filter(invalid & (counts >= _FEWEST_ALONE) & (counts < needed)).to_pylist():
                if (code := _in_standard_form(value, domain.tag)) and pc.index(distinct, code).as_py() < 0:
                    meant.append(value)
            may_have_rivals = domain.is_national or (domain.listed and not domain.is_of_names)
            unlisted = counts[invalid].sum() > 1 + _MOST_UNLISTED * counts.sum()
            rarest_first = distinct.take(np.argsort(counts, kind="stable")).to_pylist() if domain.members else []
            usual_names = tuple(dict(_members_named(domain, rarest_first)).values())
            yield InDomain(position, domain.tag, tuple(meant), bool(may_have_rivals and unlisted), usual_names)


DETECTOR = rule_detector("known_domain", RuleSet[InDomain], propose_domains)
