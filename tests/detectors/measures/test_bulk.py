"""Wrong numbers that come in bulk, repeat, or sit in a column without spread."""

import numpy as np
import pyarrow as pa
import pytest

from sqlad.columns.batch import Batch
from sqlad.columns.roles import describe_columns
from sqlad.detectors import copies
from sqlad.detectors.measures import detached, scatter, spike, training, units
from sqlad.findings.blame import assign_blame
from sqlad.findings.detector import Settings

pytestmark = pytest.mark.filterwarnings("error")
DETECTORS = [module.DETECTOR for module in (training, scatter, spike, detached, units, copies)]


def found_in(columns):
    rows = pa.record_batch(columns)
    batch, checks = Batch(rows, describe_columns(rows)), []
    for plan in filter(None, (detector.plan(batch, Settings()) for detector in DETECTORS)):
        tally = plan.tally()
        tally.add(batch)
        checks += plan.finish(tally, len(batch)).cell_checks()
    found = assign_blame(checks, batch)
    return dict(zip(found.rows.tolist(), found.found, strict=True))


def assert_found(columns, wrong, least=0.9):
    found = found_in(columns)
    assert max(found, default=0) < wrong
    assert len(found) >= least * wrong
    return found


SPOILED = {
    "years": (lambda rng, n: np.full(n, 2022), lambda rng, x: rng.integers(1_000, 3_000, len(x))),
    "latitudes": (lambda rng, n: rng.normal(42, 0.1, n), lambda rng, x: rng.uniform(-90, 90, len(x))),
    "too high": (lambda rng, n: rng.normal(50, 5, n), lambda rng, x: rng.uniform(500, 5_000, len(x))),
    "dollars among millions": (lambda rng, n: rng.lognormal(3, 0.7, n).round(1), lambda rng, x: x * 1e6),
    "metres": (lambda rng, n: rng.normal(172, 9, n).round(), lambda rng, x: x / 100),
}


@pytest.mark.parametrize(("rows", "share"), [(60, 0.2), *((2_000, share) for share in (0.001, 0.005, 0.03, 0.15, 0.4))])
@pytest.mark.parametrize("kind", SPOILED)
def test_they_are_found_at_any_rate(rng, kind, rows, share):
    (make, spoil), wrong = SPOILED[kind], round(share * rows)
    values = make(rng, rows)
    values[:wrong] = spoil(rng, values[:wrong])
    assert_found({"shop": rng.choice(["a", "b", "c"], rows), "x": values.astype(str)}, wrong, 0.75)


def test_a_unit_is_named_and_undone(rng):
    heights = rng.normal(172, 9, 1_000).round()
    heights[:100] = (heights[:100] / 2.54).round(1)
    heights[0] = 70
    finding = assert_found({"height": heights}, 100)[0]
    assert "100 rows are about 2.54 times smaller than the other 900" in finding.reason
    assert (finding.suggested, finding.confidence < 0.5) == ("178", True)


def test_a_point_between_thousands_is_found(rng):
    counts = np.sort(rng.integers(2_000, size=500))[::-1] | 1
    found = assert_found({"bikes": np.where(counts > 1_000, counts / 1_000, counts)}, np.sum(counts > 1_000), 1)
    assert found[0].suggested == str(counts[0])


@pytest.mark.parametrize("share", [0.04, 0.1, 0.3])
@pytest.mark.parametrize("factor", [lambda rng, n: 100, lambda rng, n: rng.uniform(5, 20, n)], ids=["cents", "any"])
def test_they_are_found_within_a_context(rng, sales, share, factor):
    wrong = round(share * len(sales["price"]))
    sales["price"][:wrong] *= factor(rng, wrong)
    assert_found(sales, wrong)


def test_a_second_group_that_another_column_names_is_real(rng):
    abroad = rng.random(2_000) < 0.2
    latitude = np.where(abroad, rng.uniform(-60, 80, 2_000), rng.normal(42, 0.1, 2_000))
    price = rng.normal(20, 2, 2_000) * np.where(abroad, 100, 1)
    assert found_in({"market": np.where(abroad, "abroad", "home"), "latitude": latitude, "price": price}) == {}


REAL = {
    "discounts": lambda rng, n: 20 * np.where(rng.random(n) < 0.2, rng.uniform(0.5, 0.9, n), 1).round(2),
    "gains and losses": lambda rng, n: rng.uniform(-50, 50, n) * (rng.random(n) < 0.2),
    "pack sizes": lambda rng, n: rng.choice([6] * 16 + [2, 4, 8, 12, 24], n),
    "a middling rating": lambda rng, n: rng.choice([3] * 12 + [1, 2, 4, 5], n),
    "rare claims": lambda rng, n: rng.lognormal(8, 1, n) * (rng.random(n) < 0.005),
    "round amounts": lambda rng, n: np.where(rng.random(n) < 0.1, rng.choice([50, 100], n), rng.lognormal(4, 1, n)),
    "busy customers": lambda rng, n: rng.permutation(100_000)[np.minimum(rng.zipf(1.1, n), 99_999)],
    "pieces and kilos": lambda rng, n: np.where(rng.random(n) < 0.2, rng.uniform(0.2, 3, n), rng.poisson(2, n)).round(
        3
    ),
}


@pytest.mark.parametrize("kind", REAL)
def test_real_shapes_are_left_alone(rng, kind):
    assert found_in({"shop": rng.choice(["a", "b"], 2_000), "x": REAL[kind](rng, 2_000)}) == {}


@pytest.mark.parametrize(
    ("usual", "odd", "is_found"), [(0, 1e5, True), (20, 2_000, True), (20, 25, False), (0, 1, False)]
)
def test_a_spike_in_a_constant_column(usual, odd, is_found):
    assert list(found_in({"fee": np.append(float(odd), np.full(3_000, usual))})) == [0] * is_found


def test_a_copied_number_is_found_unless_its_rows_are_about_one_thing(rng):
    position, address = rng.normal(42, 0.1, 1_000), np.char.add("street ", np.arange(1_000).astype(str))
    position[:30] = position[0]
    assert assert_found({"address": address, "position": position}, 30, 1)[0].kind == "placeholder"
    address[:30] = address[0]
    assert found_in({"address": address, "position": position}) == {}


@pytest.mark.parametrize(
    ("wrong", "said"), [(1_400, "times larger than the"), (0.02, "times smaller than the")], ids=["high", "low"]
)
def test_a_value_beyond_a_wide_gap_is_found(rng, wrong, said):
    years = np.minimum(1 + rng.gamma(1.2, 9, 600), 52).round(1)
    years[0] = wrong
    assert said in assert_found({"years": years}, 1, 1)[0].reason


@pytest.mark.parametrize("shape", [0.7, 1.5, 3])
def test_the_end_of_a_long_tail_is_no_gap(rng, shape):
    rows = pa.record_batch({f"x{at}": rng.pareto(shape, 3_000) + 1 for at in range(20)})
    batch = Batch(rows, describe_columns(rows))
    assert not any(rule.test(batch)[1].any() for rule in detached.propose_edges(batch))
