"""How far to trust each count of one table, given the table with one parent fewer.

Training rows may be dirty, so a count n is a mixture of two explanations:

    errors:  Poisson(n; mean = sum over members of rate * the rows that differ in that member alone), widened
    real:    escape * P(value | one parent fewer) / n
    trust  = real / (real + errors)

The second is the number of values with the count n in Ewens's sampling formula (1972). The trusted rare combinations
in turn say what `escape` is. Unless said otherwise, arrays have the shape (combinations,).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqlad.arrays import Bools, Codes, Floats, Ints, inlined, kernel
from sqlad.detectors.laff.network.family import Weights
from sqlad.detectors.laff.noise.odds import WORTH_A_LOOK

SURENESS = 10
"""An error counts towards a rate by this power of its chance, or a rate would feed on what is merely rare."""
_ROUNDS = 2
"""Of fitting trust and escape to each other. More take longer."""
_UNEVENNESS = 15.0
"""Error rates differ between contexts, which doubles the variance of a count of errors at this mean."""
_LEAST_REAL = 0.3
"""The share of a count that errors never explain. Lower finds errors that pile up, and doubts rare facts."""
_PRIOR_ESCAPES, _SCANT_ROWS = 0.02, 200
"""Real exceptions assumed of a table that shows none, and the rows that make it sure. Higher is quieter."""
_INDEPENDENT = 0.025
"""The prior that a value is as common in a context as outside. Higher excuses more repeated errors."""


class TableCounts(NamedTuple):
    """What stays the same while the error rates are estimated. Arrays have an element for each combination."""

    codes: Codes
    counts: Ints
    totals: Ints
    contexts: Codes
    coarser: Codes
    """Its combination in the table with one parent fewer."""
    new_below: Bools
    """That combination has one row."""
    as_copies: Floats
    """The chance that one error was copied this often, if all of the table's errors fell here."""
    smallness: float
    """Contexts for each row."""
    caution: float


class Noise(NamedTuple):
    rates: Floats
    """The chance that another value is turned into a code, for all variables."""
    offsets: Ints
    """Where each member's codes begin in `rates`."""
    in_all: float
    """The errors expected in all members and rows."""
    real_shares: Floats
    """For each of the child's values, the least share of its rows to trust. Empty while the rates are unsettled."""


class Fit(NamedTuple):
    """For each combination."""

    trust: Floats
    chances: Floats
    chances_by_others: Floats
    weights: Weights
    """The first three fields of a `Smoothing`."""
    doubt: NDArray[np.uint8]


class Scratch(NamedTuple):
    """Working arrays, since the kernels allocate nothing."""

    expected: Floats
    """For each combination, the count that errors are expected to add."""
    by_noise: Floats
    by_reality: Floats
    others: Floats
    """The thinness of the rest of its context."""
    by_context: Floats
    by_value: Floats


@kernel
def fit_table(
    seen: TableCounts,
    noise: Noise,
    below: Fit,
    escape: float,
    per_thinness: float,
    work: Scratch,
    fit: Fit,
    errors: Floats,
) -> tuple[float, float]:
    """Fill `fit`, and `errors` with those that each member surely has. Takes and returns the two escape weights."""
    _weigh_noise(seen, noise, below, work, fit.trust)
    for _ in range(_ROUNDS):
        _weigh_reality(seen, len(noise.real_shares) > 0, below, escape, per_thinness, work, fit.trust)
        if len(noise.real_shares):
            _add_lacking(seen, noise.real_shares, work)
        for at in range(len(seen.counts)):
            real, most = work.by_reality[at] / (work.by_reality[at] + work.by_noise[at]), below.trust[seen.coarser[at]]
            fit.trust[at] = most if seen.new_below[at] else min(most, real)
        escape, per_thinness = _fit_escape(seen, below, escape, per_thinness, work, fit.trust)
    _set_chances(seen, below, escape, per_thinness, work, fit)
    for at in range(len(seen.counts)):
        distrusted = seen.counts[at] * (below.trust[seen.coarser[at]] - fit.trust[at]) ** SURENESS / work.expected[at]
        for member in range(len(errors)):
            errors[member] += distrusted * _turned_into(seen, noise, member, at)
    return escape, per_thinness


@inlined
def _turned_into(seen: TableCounts, noise: Noise, member: int, at: int) -> float:
    rate = noise.rates[noise.offsets[member] + seen.codes[member, at]]
    return rate * (seen.totals[member, at] - seen.counts[at]) + 1e-30


@inlined
def _clear(numbers: Floats) -> Floats:
    for at in range(len(numbers)):
        numbers[at] = 0
    return numbers


@inlined
def _weigh_noise(seen: TableCounts, noise: Noise, below: Fit, work: Scratch, trust: Floats) -> None:
    """The chance that errors leave each count: a widened Poisson, or one error that was copied."""
    for at in range(len(seen.counts)):
        count, mean = seen.counts[at], 0.0
        for member in range(len(seen.codes)):
            mean += _turned_into(seen, noise, member, at)
        excess = count * np.log(count / mean) - count + mean if count > mean else 0.0
        poisson = np.exp(-min(excess / (1 + mean / _UNEVENNESS), 400.0)) / np.sqrt(2 * np.pi * count + 1.1)
        work.expected[at], work.by_noise[at] = mean, poisson + seen.as_copies[at] * mean / noise.in_all
        trust[at] = below.trust[seen.coarser[at]] * (count > mean + 1)


@inlined
def _weigh_reality(
    seen: TableCounts, settled: bool, below: Fit, escape: float, per_thinness: float, work: Scratch, trust: Floats
) -> None:
    thinness = _clear(work.by_context)
    for at in range(len(seen.counts)):
        thinness[seen.contexts[at]] += trust[at] / seen.counts[at]
    for at in range(len(seen.counts)):
        count, total, fallback = seen.counts[at], seen.totals[0, at], below.chances_by_others[seen.coarser[at]]
        work.others[at] = max(thinness[seen.contexts[at]] - trust[at] / count, 0.0)
        weight = escape + per_thinness * work.others[at]
        work.by_reality[at] = weight * fallback / count * total / (total - count + weight)
        if settled and count > 1 and count > 4 * work.expected[at]:
            # A real value may also be about as common in a context as it is outside: a log-normal around that.
            work.by_reality[at] += _INDEPENDENT * np.exp(-(np.log(count / (total * fallback)) ** 2) / 2) / count


@inlined
def _add_lacking(seen: TableCounts, real_shares: Floats, work: Scratch) -> None:
    """Raise the odds where too few of a value's rows are trusted: its real ones have to be somewhere."""
    trusted, rows = _clear(work.by_value[0]), _clear(work.by_value[1])
    for at, value in enumerate(seen.codes[0]):
        trusted[value] += seen.counts[at] * work.by_reality[at] / (work.by_reality[at] + work.by_noise[at])
        rows[value] += seen.counts[at]
    for at, value in enumerate(seen.codes[0]):
        lacking = max(real_shares[value] - trusted[value] / rows[value], 0.0)
        work.by_reality[at] += work.by_noise[at] * lacking / (1 - real_shares[value])


@inlined
def _is_rare(count: int, total: int) -> bool:
    return (count > 1) & (count <= 4) & (8 * count <= total)


@inlined
def _fit_escape(
    seen: TableCounts, below: Fit, escape: float, per_thinness: float, work: Scratch, trust: Floats
) -> tuple[float, float]:
    """Make the table expect as many first-time values as it really has."""
    covered = _clear(work.by_context)
    for at in range(len(seen.counts)):
        is_common = not _is_rare(seen.counts[at], seen.totals[0, at])
        covered[seen.contexts[at]] += below.chances[seen.coarser[at]] * trust[at] * is_common
    exposed = thin_exposed = novel = novel_by_escape = rare_by_escape = 0.0
    for at in range(len(seen.counts)):
        count, total, others = seen.counts[at], seen.totals[0, at], work.others[at]
        if total == 1:
            continue
        unseen = 1 - covered[seen.contexts[at]] + (count == 1) * below.chances[seen.coarser[at]] * trust[at]
        without_one = others + (count > 1) * trust[at] / count
        exposure = count * trust[at] * min(max(unseen, 0.0), 1.0) / (total - 1 + escape + per_thinness * without_one)
        exposed, thin_exposed = exposed + exposure, thin_exposed + exposure * without_one
        by_escape, first_time = escape / (escape + per_thinness * others), (count == 1) & (not seen.new_below[at])
        novel += trust[at] * first_time
        novel_by_escape += trust[at] * first_time * by_escape
        rare_by_escape += trust[at] * _is_rare(count, total) * by_escape
    # Values seen two to four times are as many as those seen once, and are harder to mistake for errors.
    # One exception does not vouch for itself.
    escapes = max(max(novel_by_escape, rare_by_escape) - 1, 0.0)
    # Small contexts say little about what cannot happen, unless there are very many.
    scant = 1 / (1 + exposed / _SCANT_ROWS)
    prior = _PRIOR_ESCAPES * seen.caution + 4 * seen.smallness * scant
    return (escapes + prior) / (exposed + 0.1), (max(novel - novel_by_escape, 0.0) + 0.5 * scant) / (thin_exposed + 1)


@inlined
def _set_chances(seen: TableCounts, below: Fit, escape: float, per_thinness: float, work: Scratch, fit: Fit) -> None:
    mass = _clear(work.by_context)
    for at in range(len(seen.counts)):
        real = max(seen.counts[at] - work.expected[at], _LEAST_REAL * seen.counts[at])
        fit.chances[at] = real if seen.new_below[at] else real * fit.trust[at]
        mass[seen.contexts[at]] += fit.chances[at]
    for at in range(len(seen.counts)):
        count, expected, trusted, coarser = seen.counts[at], work.expected[at], fit.chances[at], seen.coarser[at]
        weight, fallback = escape + per_thinness * work.others[at], below.chances_by_others[coarser]
        most, total = (count - 1) * max(1 - expected / count, _LEAST_REAL), mass[seen.contexts[at]] + weight
        # Set so that this table alone gives the odds of the two explanations.
        by_others = min(expected * work.by_reality[at] / work.by_noise[at] - weight * fallback, most)
        # A count that is surely real keeps its size, whatever the odds need.
        by_others = max(by_others, fit.trust[at] ** 20 * most)
        fit.chances[at] = (trusted + weight * below.chances[coarser]) / total
        fit.chances_by_others[at] = (by_others + weight * fallback) / (total - trusted + by_others)
        fit.weights[0, at], fit.weights[1, at], fit.weights[2, at] = trusted, by_others, fit.trust[at] / count
        is_doubtful = expected > WORTH_A_LOOK * max(seen.totals[0, at] - 1.0, 0.5) * fit.chances_by_others[at]
        fit.doubt[at] = len(seen.codes) if is_doubtful else below.doubt[coarser] + 0
