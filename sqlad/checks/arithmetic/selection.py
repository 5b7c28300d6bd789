"""Pick the few products of columns that add up to a target, on several small sets of rows at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from sqlad.arrays import Floats, Ints
from sqlad.checks.arithmetic.formula import Numbers, Term

_SETS, _SET_ROWS = 10, 36
_MOST_OFFERS = 3
_TERM_PRICE = 18.0
"""What a term must gain in log-likelihood, doubled: more than the best of some fifty useless ones does by chance."""
_EXACT = 1e-14
_LARGEST_MISS = 0.05**2


def select_terms(
    numbers: Numbers, target: int, products: Sequence[tuple[int, ...]], rows: Ints, most_terms: int
) -> Iterator[list[Term]]:
    """The likeliest sums, with rough coefficients. `rows` are in random order, and have a number in the target."""
    size = min(_SET_ROWS, len(rows) * 2 // 3)
    if size < 8:
        return
    if len(rows) >= _SETS * size:
        sets = rows[: _SETS * size].reshape(_SETS, size)
    else:
        sets = np.random.default_rng(0).permuted(np.tile(rows, (_SETS, 1)), axis=1)[:, :size]
    taken = {column: numbers[column][sets] for column in {target}.union(*products)}
    # Large rows must not drown the rest: their rounding is as large as they are.
    weights = 1 / (np.abs(taken[target]) + np.abs(taken[target]).mean(axis=1, keepdims=True) / 2 + 1e-300)
    features = np.stack([prod((taken[column] for column in product), start=weights) for product in products], axis=1)
    features[~np.isfinite(features).all(axis=2)] = 0
    wanted = taken[target] * weights
    lengths = np.maximum(np.linalg.norm(features, axis=2), 1e-300)
    features /= lengths[:, :, None]

    centre = (wanted * weights).sum(axis=1, keepdims=True) / (weights**2).sum(axis=1, keepdims=True)
    variation = ((wanted - centre * weights) ** 2).sum(axis=1)
    floors = _EXACT * (wanted**2).sum(axis=1)
    chosen, misses = _forward(features, wanted, floors, min(most_terms, size * 2 // 3 - 2, len(products)))
    counts = (size * np.log(misses) + _TERM_PRICE * np.arange(1, misses.shape[1] + 1)).argmin(axis=1) + 1

    votes: dict[tuple[int, ...], list[Floats]] = defaultdict(list)
    for at, count in enumerate(counts.tolist()):
        if misses[at, count - 1] <= _LARGEST_MISS * variation[at]:
            kept, coefficients = _backward(features[at], wanted[at], sorted(set(chosen[at, :count])), floors[at])
            votes[kept].append(coefficients / lengths[at, kept])
    for kept in sorted(votes, key=lambda kept: (-len(votes[kept]), len(kept)))[:_MOST_OFFERS]:
        coefficients = np.median(votes[kept], axis=0)
        if np.isfinite(coefficients).all() and coefficients.all() and any(products[feature] for feature in kept):
            yield [Term(float(value), products[feature]) for value, feature in zip(coefficients, kept, strict=True)]


def _forward(features: Floats, wanted: Floats, floors: Floats, steps: int) -> tuple[Ints, Floats]:
    """Shapes (sets, steps): the feature that helps most at each step, and the squared miss that is left."""
    each = np.arange(len(wanted))
    features, left = features.copy(), wanted.copy()
    chosen, misses = [], []
    for _ in range(steps):
        lengths = np.einsum("sfr,sfr->sf", features, features)
        gains = np.where(lengths > _EXACT, (features @ left[:, :, None])[:, :, 0] ** 2 / lengths, 0)
        # Of features that help alike, the first is the plainest.
        best = (gains >= gains.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)
        direction = features[each, best] / np.sqrt(np.maximum(lengths[each, best], _EXACT))[:, None]
        left -= direction * (direction * left).sum(axis=1, keepdims=True)
        features -= (features @ direction[:, :, None]) * direction[:, None, :]
        chosen.append(best)
        misses.append(np.maximum((left**2).sum(axis=1), floors))
        if (misses[-1] <= floors).mean() >= 0.5:
            break
    return np.stack(chosen, axis=1), np.stack(misses, axis=1)


def _backward(features: Floats, wanted: Floats, kept: list[int], floor: float) -> tuple[tuple[int, ...], Floats]:
    """Drop the features that later ones have made needless."""
    while True:
        inverse = np.linalg.pinv(features[kept])
        coefficients = wanted @ inverse
        miss = max(((wanted - coefficients @ features[kept]) ** 2).sum(), floor)
        losses = coefficients**2 / (inverse**2).sum(axis=0)
        if len(kept) == 1 or len(wanted) * np.log1p(losses.min() / miss) > _TERM_PRICE:
            return tuple(kept), coefficients
        del kept[losses.argmin()]
