"""See how far a sample's values lie from what is expected of them, and what else the sample says of the far ones."""

import numpy as np

from sqlad.arrays import Bools, Floats
from sqlad.audit.measures.expectations import Expectation
from sqlad.audit.measures.tails import Observed, Tails, fit_odds
from sqlad.audit.measures.units import Units
from sqlad.columns.batch import Batch
from sqlad.columns.classes import form_a_class
from sqlad.columns.column import Domain, Role

_GROWTH = 0.6
_GROWTH_ROWS = 1_000
_MOST_CLOCKS = 6


class Calibration:
    """`sample` is in random order, and `values` holds each of its measures in its `Units`."""

    def __init__(self, sample: Batch, values: dict[int, Floats], expectations: int, training_rows: int) -> None:
        self._sample, self._values = sample, values
        self._chances = 2 * expectations * max(training_rows / len(sample), 1)
        self._clocks = [
            sample.numbers(at)
            for at, column in enumerate(sample.columns)
            if column.domain in (Domain.DATE, Domain.TIMESTAMP) or (column.role is Role.KEY and column.domain.is_number)
        ][:_MOST_CLOCKS]

    def tails(self, column: int, units: Units, expectation: Expectation) -> Tails:
        centres, spreads = expectation.of(self._sample, self._values.__getitem__)
        judged = ~np.isnan(self._values[column] - centres)
        values, centres, spreads = self._values[column][judged], centres[judged], spreads[judged]
        distances = (values - centres) / spreads

        def are_a_class(doubted: Bools) -> bool:
            marked = np.zeros_like(judged)
            marked[judged] = doubted
            return form_a_class(self._sample, marked, judged, expectation.given)

        slips = _off_by_a_power_of_ten(self._sample.numbers(column)[judged], units.undo(centres))
        decoys = np.arcsinh((np.roll(values, 1) - centres) / spreads)
        places = expectation.places(self._sample, self._values.__getitem__)[judged]
        odds = fit_odds(Observed(np.arcsinh(distances), decoys, places, slips, are_a_class), self._chances)
        for clock in self._clocks:
            trend = _rank_correlation(clock[judged][:_GROWTH_ROWS], distances[:_GROWTH_ROWS])
            if abs(trend) > _GROWTH:
                odds[int(trend > 0)] = 0  # A counter: later rows will go past any fence.
        return Tails(odds, tuple(np.quantile(distances if len(distances) else [0], [0.05, 0.95]).tolist()))


def _off_by_a_power_of_ten(numbers: Floats, typical: Floats) -> Bools:
    with np.errstate(all="ignore"):
        powers = np.log10(numbers / typical)
        return (np.abs(powers - np.round(powers)) < 0.12) & (np.abs(powers) > 0.5)


def _rank_correlation(clock: Floats, distances: Floats) -> float:
    known = ~np.isnan(clock)
    if known.sum() < 10 or clock[known].min() == clock[known].max():
        return 0
    # Both are ranked with ties in random order, and not in the same one.
    first, second = np.argsort(np.argsort(clock[known])), np.argsort(np.argsort(distances[known][::-1]))[::-1]
    return float(np.corrcoef(first, second)[0, 1])
