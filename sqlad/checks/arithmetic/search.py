"""Search for identities, at a cost that grows with the square of the columns and not with the rows.

Each column is taken as the target in turn. Its partners are the columns that say most about it given all the rest.
Least squares then picks a few of them, or of their products, on several small sets of rows: one of those sets is
likely to be free of errors, and there the right terms leave nothing but rounding.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from sqlad.arrays import Floats, Ints
from sqlad.checks.arithmetic.fit import Probe, fit_identity
from sqlad.checks.arithmetic.identity import Identity
from sqlad.checks.arithmetic.selection import select_terms
from sqlad.columns.batch import Batch
from sqlad.columns.classes import form_a_class

MOST_COLUMNS = 400
_FEWEST_ROWS = 12
_SUMMANDS, _FACTORS = 20, 6
_LEAST_EXPLAINED = 0.4
_TRIES_PER_TARGET = 3
_MOST_IDENTITIES = 100


def propose_identities(sample: Batch) -> list[Identity]:
    quantities = [i for i, column in enumerate(sample.columns) if column.is_quantity][:MOST_COLUMNS]
    if len(quantities) < 2 or len(sample) < _FEWEST_ROWS:
        return []
    probe = Probe(sample, quantities)
    found: dict[frozenset[int], Identity] = {}
    with np.errstate(all="ignore"):
        for target, partners in _partners(probe):
            # A column may be part of several identities, of which the plainest would hide the others.
            for _ in range(_TRIES_PER_TARGET):
                identity = _identity_for(probe, target, partners, found)
                if identity is None:
                    break
                strongest = next(partner for partner in partners if partner in identity.uses)
                partners = [partner for partner in partners if partner != strongest]
        return _independent([rule for rule in found.values() if _stands(rule, sample)], probe)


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
    factors = sorted(partners[:_FACTORS])
    products = [(), *((partner,) for partner in partners[:_SUMMANDS]), *combinations(factors, 2)]
    products += combinations(factors, 3)
    rows = probe.rows_for(target, partners[:_FACTORS])
    offers = list(select_terms(probe.numbers, target, products, rows))
    for terms in sorted(offers, key=len):
        known = found.get(frozenset({target}.union(*(term.columns for term in terms))))
        if known and len(known.terms) < len(terms):
            return known
        if identity := fit_identity(probe, target, terms):
            identity = _with_rare_terms(probe, identity, products, rows)
            columns = frozenset(identity.uses)
            found[columns] = min(found.get(columns, identity), identity, key=_clumsiness)
            return identity
    return None


def _with_rare_terms(probe: Probe, identity: Identity, products: Sequence[tuple[int, ...]], rows: Ints) -> Identity:
    """A term that is nearly always zero, such as a discount, shows only in the rows that miss without it."""
    broken = identity.test_numbers(probe.numbers)[1]
    exceptions = rows[broken[rows]]
    if len(exceptions) >= 4:
        mixed = np.random.default_rng(0).permutation(np.append(exceptions[:40], rows[: 3 * max(len(exceptions), 20)]))
        for terms in select_terms(probe.numbers, identity.target, products, mixed):
            fuller = fit_identity(probe, identity.target, terms) if len(terms) > len(identity.terms) else None
            if fuller and fuller.test_numbers(probe.numbers)[1].sum() <= broken.sum() / 2:
                return fuller
    return identity


def _stands(identity: Identity, sample: Batch) -> bool:
    tested, broken = identity.test(sample)
    return identity.allows(broken.sum(), tested.sum()) and not form_a_class(sample, broken, tested, identity.uses)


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
    """Of two ways to write one fact, the one with fewer parts, with more added than taken away, with fewer digits."""
    coefficients = [term.coefficient for term in identity.terms]
    digits = sum(len(f"{abs(coefficient):.9g}") for coefficient in coefficients)
    return len(identity.operands), len(coefficients), sum(coefficient < 0 for coefficient in coefficients), digits
