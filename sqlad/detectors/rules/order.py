"""An order between two columns that nearly always holds: `ordered` before `shipped`, `low` at most `high`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from sqlad.arrays import Bools, Floats
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain, Role
from sqlad.columns.placeholders import YEAR
from sqlad.columns.segments import form_a_class
from sqlad.detectors.rules.arithmetic.detector import identities_in
from sqlad.detectors.rules.pair import PairRule, comparable_dates, date_pairs, spell_duration
from sqlad.detectors.rules.rule import cell_text, offer
from sqlad.detectors.rules.rule_set import RuleSet, rule_detector
from sqlad.detectors.rules.spread import spread_of
from sqlad.findings.detector import LearnedRule, Suspicions
from sqlad.findings.finding import Explanation, Kind
from sqlad.text.dates import DAY

_MOST_NUMBERS, _MOST_NUMBER_ORDERS, _SCREENED_ROWS, _SCREENED_DATES = 60, 30, 1_000, 5_000
"""Bounds on time: the measures that are paired, the orders kept among them, and the rows that screen pairs."""
_FEWEST_ROWS, _MOST_EXCEPTIONS, _MOST_ODDS = (200, 15), (0.005, 0.025), (5, 200)
"""For numbers, and for dates, whose orders are less often chance. Looser finds more orders, and more false ones."""
_MOST_CROSSED, _LEAST_BY_CHANCE = 0.015, 0.1
"""The shares of rows, and of pairs of different rows, that break an order of numbers. Looser tries more pairs."""
_BORDER_ROWS, _BORDER_SHARE = 30, 0.2
"""The rows that make the band beside zero, and the share of its trend that exceptions must reach to be a tail."""
_SAFELY_APART, _CLOSEST, _CHANCE_MARGIN = 10 * YEAR, 0.03, 0.003
"""Dates are ordered if all but the closest lie this far apart, or if chance breaks the order this much more often."""
_NEAR_LIMIT, _NEAR_SHARE = 0.05, 0.25
"""At a real limit, this quantile of the gaps is within this share of their median. Higher keeps more orders."""


@dataclass(frozen=True)
class Order(PairRule):
    """`earlier` <= `later`."""

    of_dates: bool

    @property
    def most_exceptions(self) -> float:
        return _MOST_EXCEPTIONS[self.of_dates]

    def test(self, batch: Batch) -> tuple[Bools, Bools]:
        gaps = self.differences(batch)
        return ~np.isnan(gaps), gaps < 0

    def suspect(self, batch: Batch, blamed: Bools) -> Suspicions:
        if not len(rows := self.doubtful_rows(batch, blamed)):
            return Suspicions.none()
        odds = self.odds(_MOST_ODDS[self.of_dates]) * self.shares(batch, rows)
        return offer(rows, self.uses, odds, lambda at, side: self._explain(batch, rows[at], side))

    def describe(self, columns: Sequence[Column]) -> LearnedRule:
        earlier, later = (columns[at].name for at in self.uses)
        claim = f"{later} is not {'before' if columns[self.later].domain.is_time else 'below'} {earlier}"
        return LearnedRule("order", later, [earlier], claim, self.held, self.tested, self)

    def _explain(self, batch: Batch, row: int, side: int) -> Explanation:
        column, other = self.uses[side], self.uses[1 - side]
        name, other_name = batch.columns[column].name, batch.columns[other].name
        if batch.columns[column].domain.is_time:
            found = f"{spell_duration(self.differences(batch)[row])} {('after', 'before')[side]}"
        else:
            found = ("above", "below")[side]
        observed = cell_text(batch, row, column)
        reason = (
            f"{name} {observed} is {found} {other_name} {cell_text(batch, row, other)}, "
            f"but {name} {('<=', '>=')[side]} {other_name} in {self.record()}"
        )
        return Explanation(Kind.ORDER, observed, None, 0.0, reason, (other_name,))


def propose_orders(sample: Batch) -> list[Order]:
    return sample.view("orders", lambda: list(_orders(sample)))


def _orders(sample: Batch) -> Iterator[Order]:
    """An order among columns that arithmetic ties together would add nothing."""
    for first, second, by_day in date_pairs(sample):
        yield from _order_between(sample, first, second, by_day, of_dates=True)
    clocks = [i for i, c in enumerate(sample.columns) if c.role is Role.TIME and c.domain is Domain.CLOCK]
    measures = [i for i, c in enumerate(sample.columns) if c.role is Role.MEASURE]
    orders = (
        order
        for alike in (clocks, measures)
        for first, second in _seldom_crossing(sample, alike[:_MOST_NUMBERS])
        if not any({first, second} <= {*identity.uses} for identity in identities_in(sample))
        for order in _order_between(sample, first, second, by_day=False, of_dates=False)
    )
    yield from islice(orders, _MOST_NUMBER_ORDERS)


def _seldom_crossing(sample: Batch, columns: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Pairs that keep an order within a row, although their ranges overlap so that chance would often break it."""
    if len(columns) < 2 or len(sample) < _FEWEST_ROWS[False]:
        return
    rows = sample.random_rows(_SCREENED_ROWS)
    numbers = np.stack([sample.numbers(column)[rows] for column in columns])
    strangers = np.roll(numbers, 1, axis=1)
    crossed, by_chance = (np.stack([(own > rest).mean(axis=1) for own in numbers]) for rest in (numbers, strangers))
    kept = (crossed < _MOST_CROSSED) & (by_chance > _LEAST_BY_CHANCE)
    # Two columns that are nearly always equal pass both ways round, and so does a column with itself.
    for first, second in np.argwhere(kept & ~np.tril(kept.T)).tolist():
        yield columns[first], columns[second]


def _order_between(sample: Batch, first: int, second: int, by_day: bool, of_dates: bool) -> Iterator[Order]:
    if (sample.numbers(first) > sample.numbers(second)).sum() > (sample.numbers(first) < sample.numbers(second)).sum():
        first, second = second, first
    order = Order(first, second, by_day, (spread_of(sample, first), spread_of(sample, second)), of_dates)
    tested, broken = order.test(sample)
    gaps = order.differences(sample)[tested]
    if (gaps > 0).sum() < _FEWEST_ROWS[of_dates]:
        return
    if not order.allows(broken.sum(), (gaps != 0).sum()) or _tail_crosses_zero(gaps):
        return
    is_real = not _holds_by_chance(order, sample, gaps) if of_dates else _zero_is_a_limit(order, sample)
    if is_real and not form_a_class(sample, broken, tested, order.uses):
        yield order


def _tail_crosses_zero(gaps: Floats) -> bool:
    """Whether the exceptions only continue a tail, as early arrivals do: zero is then no border."""
    kept = np.sort(gaps[gaps >= 0])
    # Ties are part of the border, so the band reaches at least the first step beyond them.
    reach = max(kept[min(_BORDER_ROWS, len(kept) // 5)], kept[kept > 0][0])
    below, above, beyond = (((gaps >= -reach) & (gaps < 0)).sum(), *np.searchsorted(kept, (reach, 2 * reach), "right"))
    continued = above**2 / max(beyond - above, above)
    return bool(below >= max(2, _BORDER_SHARE * continued, 0.5 * (gaps < 0).sum()) or below >= max(3, above / 3))


def _holds_by_chance(order: Order, sample: Batch, gaps: Floats) -> bool:
    """Whether dates of different rows keep the order as well, counted from 1970 or from an earlier date of their row.

    Two such dates are in order only until the one overtakes the other, as a slow payment does a quick delivery.
    """
    if np.quantile(gaps, _CLOSEST) > _SAFELY_APART:
        return False
    rows = slice(None, None, 1 + len(sample) // _SCREENED_DATES)
    earlier, later = (sample.numbers(column)[rows] for column in order.uses)
    starts = (sample.numbers(column)[rows] for column in comparable_dates(sample))
    for start in (
        np.zeros(len(earlier)),
        *(start for start in starts if (start < earlier).sum() > 3 * (start > earlier).sum()),
    ):
        with np.errstate(invalid="ignore"):
            first, second = (np.sort(since[np.isfinite(since)]) for since in (earlier - start, later - start))
        if len(first) and len(second):
            by_chance = np.searchsorted(second, first - (DAY if order.by_day else 0)).mean() / len(second)
            if by_chance <= _CHANCE_MARGIN + 2 * (gaps < 0).mean() + 1 / len(gaps):
                return True
    return False


def _zero_is_a_limit(order: Order, sample: Batch) -> bool:
    """Two numbers may keep an order merely because one is usually far larger. A real limit has rows right up to it."""
    gaps = order.differences(sample)
    apart = gaps > 0
    # Errors pass a limit by far. Rows that only just pass it show that there is none.
    if (gaps < 0).any() and -np.median(gaps[gaps < 0]) < np.quantile(gaps[apart], 2 * _NEAR_LIMIT):
        return False
    sizes = np.abs(sample.numbers(order.earlier)[apart]) + np.abs(sample.numbers(order.later)[apart])
    for closeness in (gaps[apart], gaps[apart] / sizes):
        near, middle = np.quantile(closeness, (_NEAR_LIMIT, 0.5))
        if near > _NEAR_SHARE * middle:
            return False
    return True


DETECTOR = rule_detector("order", RuleSet[Order], propose_orders)
