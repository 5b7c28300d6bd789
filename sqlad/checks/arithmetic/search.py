"""Search for identities, at a cost that grows with the square of the columns and not with the rows.

Each column is taken as the target in turn. Its partners are the columns that say most about it given all the rest.
Least squares then picks a few of them, or of their products, on several small sets of rows: one of those sets is
likely to be free of errors, and there the right terms leave nothing but rounding.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from sqlad.arrays import Floats
from sqlad.checks.arithmetic.excuses import without_excused_rows
from sqlad.checks.arithmetic.fit import fit_identity
from sqlad.checks.arithmetic.formula import Term
from sqlad.checks.arithmetic.identity import Identity
from sqlad.checks.arithmetic.probe import Probe
from sqlad.checks.arithmetic.repair import with_faults_known
from sqlad.checks.arithmetic.selection import select_terms
from sqlad.columns.batch import Batch
from sqlad.columns.column import Role

MOST_COLUMNS = 400
_FEWEST_ROWS = 12
_FEW_VALUES, _CODE_ROWS = 9, 200
_SUMMANDS, _FACTORS = 20, 6
_SHORT_FORMULA = 8
_LEAST_EXPLAINED = 0.4
_TRIES_PER_TARGET = 3
_MOST_IDENTITIES = 100


def propose_identities(sample: Batch) -> list[Identity]:
    quantities = [column for column in range(len(sample.columns)) if _can_be_operand(sample, column)][:MOST_COLUMNS]
    if len(quantities) < 2 or len(sample) < _FEWEST_ROWS:
        return []
    probe = Probe(sample, quantities)
    found: dict[frozenset[int], Identity] = {}
    with np.errstate(all="ignore"):
        for target, partners in _partners(probe):
            # A column may be part of several identities, of which the plainest would hide the others.
            for _ in range(_TRIES_PER_TARGET):
                identity = _identity_for(probe, target, partners, found)
                if identity is None or len(found) > _MOST_IDENTITIES:
                    break
                strongest = next(partner for partner in partners if partner in identity.uses)
                partners = [partner for partner in partners if partner != strongest]
        return [with_faults_known(identity, sample) for identity in _independent(list(found.values()), probe)]


def _can_be_operand(sample: Batch, position: int) -> bool:
    """Any quantity, and a few whole numbers that were taken for codes but may be pack sizes or percentages."""
    column = sample.columns[position]
    if column.role is Role.CATEGORY and column.domain.is_number and not column.is_quantity:
        return len(np.unique(sample.numbers(position)[:_CODE_ROWS])) <= _FEW_VALUES
    return column.is_quantity


def _partners(probe: Probe) -> Iterator[tuple[int, list[int]]]:
    """For each column that the others predict, those others by partial correlation of ranks, strongest first."""
    columns = [column for column, numbers in probe.numbers.items() if np.isfinite(numbers).sum() >= _FEWEST_ROWS]
    if len(columns) < 2:
        return
    ranks = np.stack([_scaled_ranks(probe.numbers[column]) for column in columns])
    # The ridge keeps the inverse meaningful when there are hardly more rows than columns.
    precision = np.linalg.inv(ranks @ ranks.T + (0.003 + 0.1 * len(columns) / ranks.shape[1]) * np.eye(len(columns)))
    scale = np.sqrt(precision.diagonal())
    strength = np.abs(precision) / scale / scale[:, None]
    for at, target in enumerate(columns):
        known = np.isfinite(probe.numbers[target]).mean()
        if ranks[at].any() and 1 - 1 / precision[at, at] >= _LEAST_EXPLAINED * known:
            yield target, [columns[other] for other in np.argsort(-strength[at], kind="stable") if other != at]


def _scaled_ranks(numbers: Floats) -> Floats:
    """Centred, of unit length, and stretched at the ends as a bell curve is. A gap is 0."""
    known = np.isfinite(numbers)
    _, which, counts = np.unique(numbers[known], return_inverse=True, return_counts=True)
    shares = (np.cumsum(counts) - counts / 2) / known.sum()
    scores = (shares**0.14 - (1 - shares) ** 0.14)[which]
    ranks = np.zeros(len(numbers))
    ranks[known] = scores - scores.mean()
    return ranks / (np.linalg.norm(ranks) or 1)


def _identity_for(
    probe: Probe, target: int, partners: Sequence[int], found: dict[frozenset[int], Identity]
) -> Identity | None:
    """Find one, and put it in `found` unless a plainer one over the same columns is there."""
    for terms in _offers(probe, target, partners):
        known = found.get(frozenset({target}.union(*(term.columns for term in terms))))
        if known and len(known.terms) < len(terms):
            return known
        identity = fit_identity(probe, target, terms)
        if identity and (identity := without_excused_rows(identity, probe)):
            columns = frozenset(identity.uses)
            found[columns] = min(found.get(columns, identity), identity, key=_clumsiness)
            return identity
    return None


def _offers(probe: Probe, target: int, partners: Sequence[int]) -> Iterator[list[Term]]:
    """Short formulas first. Among products, the parts of a long sum are hard to pick out, so it gets its own turn."""
    summands = [(), *((partner,) for partner in partners[:_SUMMANDS])]
    factors = sorted(partners[:_FACTORS])
    products = [*summands, *combinations(factors, 2), *combinations(factors, 3)]
    rows = probe.rows_for(target, factors)
    yield from sorted(select_terms(probe, target, products, rows, _SHORT_FORMULA), key=len)
    if len(partners) > _FACTORS:
        yield from select_terms(probe, target, summands, rows, len(summands))


def _independent(identities: Sequence[Identity], probe: Probe) -> list[Identity]:
    """The plainest identities from which the rest follow: each kept one has a gradient that the others do not span."""
    place = {column: at for at, column in enumerate(probe.numbers)}
    kept: list[Identity] = []
    basis = np.empty((0, len(place)))
    typical = probe.typical_row({column for identity in identities for column in identity.uses})
    for identity in sorted(identities, key=_clumsiness):
        gradient = np.zeros(len(place))
        for column in identity.uses:
            gradient[place[column]] = identity.slope(column, typical) * probe.size(column)
        gradient /= np.linalg.norm(gradient)
        gradient -= basis.T @ (basis @ gradient)
        is_new = not set(identity.uses) <= {column for other in kept for column in other.uses}
        if np.linalg.norm(gradient) > (1e-9 if is_new else 0.01) and len(kept) < _MOST_IDENTITIES:
            kept.append(identity)
            basis = np.vstack([basis, gradient / np.linalg.norm(gradient)])
    return kept


def _clumsiness(identity: Identity) -> tuple[int, ...]:
    """Of two ways to write one fact, prefer fewer coefficients, then fewer parts, then adding to taking away."""
    coefficients = [term.coefficient for term in identity.terms]
    digits = sum(len(f"{abs(coefficient):.9g}".strip("0.")) for coefficient in coefficients if abs(coefficient) != 1)
    return digits, len(identity.operands), len(coefficients), sum(coefficient < 0 for coefficient in coefficients)
