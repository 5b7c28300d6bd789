"""Turn a rough sum into an identity: round its coefficients, learn its tolerance, and refuse it if it says nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sqlad.arrays import Floats
from sqlad.checks.arithmetic.formula import Numbers, Term
from sqlad.checks.arithmetic.identity import Identity, Operand
from sqlad.checks.arithmetic.probe import Probe
from sqlad.checks.arithmetic.repair import solve

_DOUBLE_PRECISION, _SINGLE_PRECISION = 1e-12, 1e-6
_LEAST_HELD = 0.8
_WIDENINGS = (1.5, 3, 6, 12)
_THIN_BAND = 0.002
_COARSE = 0.001
_ROWS_FOR_NOISE = 500


def fit_identity(probe: Probe, target: int, terms: Sequence[Term]) -> Identity | None:
    inputs = sorted({column for term in terms for column in term.columns})
    operands = tuple(probe.operand(column) for column in (target, *inputs))
    precision = _DOUBLE_PRECISION if all(operand.step for operand in operands) else _SINGLE_PRECISION
    rough = Identity(target, tuple(sorted(terms, key=lambda term: term.columns)), operands, precision, target)
    complete = rough.test_numbers(probe.numbers)[0]
    numbers = {column: probe.numbers[column][complete] for column in rough.uses}
    # Copies of a row are no further proof, and with few distinct rows anything fits.
    if len(np.unique(sum(np.sqrt(2 + at) * own for at, own in enumerate(numbers.values())))) < 8 + 2 * len(terms):
        return None
    fitted = _refit(rough, numbers)
    if fitted is None or _share_held(fitted, numbers) < _LEAST_HELD:
        return None
    rounded = _with_round_coefficients(fitted, numbers)
    tight = _with_rounding_known(replace(rounded, result=_result_of(rounded, numbers)), numbers)
    if _is_only_a_trend(tight, numbers, probe.size(target)):
        return None
    identity = _widened(replace(tight, precision=_precision_of(tight, numbers)), tight.numbers(probe.sample))
    telling = ~probe.is_commonest(target)[complete]
    if identity is None or not telling.any() or identity.test_numbers(numbers)[1][telling].mean() > 1 - _LEAST_HELD:
        return None
    return _with_recovery_known(identity, numbers) if _every_operand_matters(identity, numbers) else None


def _share_held(identity: Identity, numbers: Numbers) -> float:
    return 1 - float(identity.test_numbers(numbers)[1].mean())


def _strain(identity: Identity, numbers: Numbers) -> Floats:
    """Each row's miss as a multiple of its tolerance."""
    miss, tolerance = identity.misses(numbers)
    return np.abs(miss) / np.maximum(tolerance, 1e-300)


def _with_coefficients(identity: Identity, coefficients: Sequence[float]) -> Identity:
    terms = (Term(float(value), term.columns) for value, term in zip(coefficients, identity.terms, strict=True))
    return replace(identity, terms=tuple(terms))


def _refit(identity: Identity, numbers: Numbers) -> Identity | None:
    """Least squares on the rows that nearly fit, each weighed by its tolerance."""
    wanted = numbers[identity.target]
    features = np.stack([np.broadcast_to(Term(1, t.columns).of(numbers), wanted.shape) for t in identity.terms], axis=1)
    for _ in range(2):
        miss, tolerance = identity.misses(numbers)
        strain = np.abs(miss) / np.maximum(tolerance, 1e-300)
        near = (strain <= max(1, 3 * np.quantile(strain, 0.75))) & (tolerance > 0)
        weighed = features[near] / tolerance[near, None]
        lengths = np.linalg.norm(weighed, axis=0)
        if not (np.isfinite(lengths).all() and lengths.all()):
            return None
        coefficients = np.linalg.lstsq(weighed / lengths, wanted[near] / tolerance[near])[0] / lengths
        if not (np.isfinite(coefficients).all() and coefficients.all()):
            return None
        identity = _with_coefficients(identity, coefficients.tolist())
    return identity


def _with_round_coefficients(identity: Identity, numbers: Numbers) -> Identity:
    """With as few digits as fit about as well, in the coefficient or in its inverse: 1.2, or 1 / 60."""

    def misfit(candidate: Identity) -> float:
        return float(np.minimum(_strain(candidate, numbers), 2).mean())

    def rounded(value: float, digits: int) -> float:
        plain, inverse = float(f"{value:.{digits}g}"), 1 / float(f"{1 / value:.{digits}g}")
        return inverse if 4 * abs(inverse - value) < abs(plain - value) else plain

    allowed = misfit(identity) * (1.05 + 2 / np.sqrt(len(numbers[identity.target]))) + 1e-3
    candidates = (
        _with_coefficients(identity, [rounded(term.coefficient, digits) for term in identity.terms])
        for digits in range(1, 10)
    )
    return next((candidate for candidate in candidates if misfit(candidate) <= allowed), identity)


def _with_slacks(identity: Identity, slacks: Sequence[float]) -> Identity:
    operands = (replace(operand, slack=slack) for operand, slack in zip(identity.operands, slacks, strict=True))
    return replace(identity, operands=tuple(operands))


def _with_rounding_known(identity: Identity, numbers: Numbers) -> Identity:
    """Only the rows can tell whether a number was rounded after the sum was done, or went into it as it stands."""

    def effect(operand: Operand) -> tuple[bool, float]:
        slope = np.abs(identity.slope(operand.column, numbers))
        return operand.column == identity.result, -float(np.mean(operand.slack * slope))

    tight, needed = identity, 0.97 * _share_held(identity, numbers)
    for operand in sorted(identity.operands, key=effect):
        tighter = _with_slacks(tight, [0.0 if o.column == operand.column else o.slack for o in tight.operands])
        if _share_held(tighter, numbers) >= needed:
            tight = tighter
    # Decimals keep their slack: a total that is exact in these rows may be a cent off in the next.
    operands = (
        replace(loose if loose.step < 1 else exact, is_rounded=exact.slack > 0)
        for loose, exact in zip(identity.operands, tight.operands, strict=True)
    )
    return replace(identity, operands=tuple(operands))


def _with_recovery_known(identity: Identity, numbers: Numbers) -> Identity:
    right = ~identity.test_numbers(numbers)[1]

    def recovered(operand: Operand) -> float:
        value = solve(identity, operand, numbers)[1]
        exact = np.isclose(value, numbers[operand.column], rtol=1e-13, atol=0)[right & np.isfinite(value)]
        return float(exact.sum() / (len(exact) + 0.5))

    return replace(identity, operands=tuple(replace(o, recovered=recovered(o)) for o in identity.operands))


def _is_only_a_trend(identity: Identity, numbers: Numbers, size: float) -> bool:
    """Coarse values and several odd coefficients: that is a regression which happens to fit, and nobody's formula."""
    sizes = {abs(term.coefficient) for term in identity.terms}
    odd = [value for value in sizes if float(f"{value:.2g}") != value]
    return len(odd) > 1 and bool(np.median(identity.misses(numbers)[1]) > _COARSE * size)


def _result_of(identity: Identity, numbers: Numbers) -> int:
    """The operand whose own rounding best accounts for the misses; the target unless another clearly does better."""

    def explained(operand: Operand) -> float:
        alone = _with_slacks(identity, [other.slack * (other is operand) for other in identity.operands])
        strain = _strain(alone, numbers)
        # Its own rounding leaves misses all over its slack. A slack that is merely wide leaves them near zero.
        evenness = min(1, float(np.median(strain)) / 0.3)
        return float((strain <= 1).mean()) * evenness + (0.1 if operand.column == identity.target else 0)

    return max(identity.operands, key=explained).column


def _precision_of(identity: Identity, numbers: Numbers) -> float:
    """A measured coefficient, such as 0.6214 for miles, is only as exact as the large rows that it was fitted to."""
    if all(np.log10(abs(term.coefficient)) % 1 == 0 for term in identity.terms):
        return identity.precision
    sizes = sum(np.abs(term.of(numbers)) for term in identity.equation)
    return float(np.clip(np.nanquantile(identity.misses(numbers)[1] / sizes, 0.1), identity.precision, 0.01))


def _widened(identity: Identity, numbers: Numbers) -> Identity | None:
    """Where misses thin out only beyond the rounding, as those of measured sizes do, the tolerance follows them."""
    strain = _strain(identity, numbers)
    strain = strain[np.isfinite(strain)]
    # Few rows cannot show how far noise reaches, so there an identity is either exact or given room.
    is_small = len(strain) < _ROWS_FOR_NOISE
    if is_small and ((strain > 1.01) & (strain <= 6)).sum() > 0.01 * len(strain):
        return None
    for factor in _WIDENINGS[bool(is_small and np.median(strain) > 0.01) :]:
        near, beyond = (((strain > low) & (strain <= 2 * low)).sum() for low in (factor, 2 * factor))
        # Noise falls off steeply from one band to the next, and errors do not.
        if near <= _THIN_BAND * len(strain) and near <= len(strain) // 10_000 + 3 * beyond:
            wider = _with_slacks(identity, [round(factor * operand.slack, 12) for operand in identity.operands])
            return replace(wider, precision=factor * identity.precision)
    return None


def _every_operand_matters(identity: Identity, numbers: Numbers) -> bool:
    """Another row's value in any one column must often break it. Otherwise it holds only by its tolerance."""
    return all(_breaks_with_strangers(identity, numbers))


def _breaks_with_strangers(identity: Identity, numbers: Numbers) -> Iterator[bool]:
    for column in identity.uses:
        strangers = np.roll(numbers[column], 1)
        changed = (strangers != numbers[column]) & (identity.slope(column, numbers) != 0)
        broken = identity.test_numbers({**numbers, column: strangers})[1]
        yield bool(changed.any() and broken[changed].mean() >= (0.6 if column == identity.target else 0.2))
