"""Look for a reason behind the rows that break an identity, before calling them errors."""

import numpy as np

from sqlad.arrays import Bools
from sqlad.checks.arithmetic.fit import fit_identity
from sqlad.checks.arithmetic.formula import Term, total
from sqlad.checks.arithmetic.identity import Identity
from sqlad.checks.arithmetic.probe import Probe
from sqlad.columns.classes import form_a_class

_MOST_RARE_TERMS = 3
_MOST_ROWS_ADDED = 200


def without_excused_rows(identity: Identity, probe: Probe) -> Identity | None:
    """The identity, completed by terms that are nearly always zero. None if its exceptions are many, or a class."""
    for _ in range(1 + _MOST_RARE_TERMS):
        tested, broken = identity.test(probe.sample)
        rare = _rare_column_behind(identity, probe, tested, broken)
        if rare is None:
            stands = identity.allows(broken.sum(), tested.sum()) and not _is_a_shortfall(identity, probe, broken)
            return identity if stands and not form_a_class(probe.sample, broken, tested, identity.uses) else None
        fuller = _with_term_in(rare, identity, probe, broken)
        if fuller is None:
            break
        identity = fuller
    return None


def _is_a_shortfall(identity: Identity, probe: Probe, broken: Bools) -> bool:
    """Two columns that are equal unless one falls short of the other, as what was paid does of what was billed."""
    if len(identity.terms) > 1 or len(identity.uses) > 2 or identity.terms[0].coefficient != 1:
        return False
    misses = identity.misses(identity.numbers(probe.sample))[0][broken]
    return len(misses) >= 3 and abs(np.sign(misses).mean()) >= 0.9


def _rare_column_behind(identity: Identity, probe: Probe, tested: Bools, broken: Bools) -> int | None:
    """A column such as a fee: it is mostly zero, and where it is not, the identity breaks."""
    for column in probe.numbers if broken.any() else ():
        if column not in identity.uses:
            present = tested & (np.abs(probe.sample.numbers(column)) > 0)
            if (present & broken).sum() > 0.6 * present.sum():
                return column
    return None


def _with_term_in(column: int, identity: Identity, probe: Probe, broken: Bools) -> Identity | None:
    """The column may be an amount that is added, or a rate on one term or on all of them."""
    rows = np.flatnonzero(broken & (np.abs(probe.sample.numbers(column)) > 0))[:_MOST_ROWS_ADDED]
    enriched = Probe(probe.sample, (column, *identity.uses), rows)
    numbers = {key: own[: len(rows)] for key, own in enriched.numbers.items()}
    rates = [Term(term.coefficient, (*term.columns, column)) for term in identity.terms]
    for added in ([Term(1.0, (column,))], *([rate] for rate in rates), rates):
        scale = float(np.median(identity.misses(numbers)[0] / total(added, numbers)))
        if np.isfinite(scale) and scale:
            terms = [*identity.terms, *(Term(scale * term.coefficient, term.columns) for term in added)]
            fuller = fit_identity(enriched, identity.target, terms)
            if fuller and fuller.test_numbers(numbers)[1].mean() < 0.2:
                return fuller
    return None
