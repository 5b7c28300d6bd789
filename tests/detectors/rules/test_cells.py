"""Lone gaps, numbers among words, and values that another cell spells out."""

import numpy as np
import pytest

ROWS = 2_000


@pytest.mark.parametrize(
    "values",
    [[n / 7 for n in range(ROWS)], list(range(ROWS)), [f"a note on case {n} of many" for n in range(ROWS)]],
    ids=["measure", "key", "text"],
)
def test_a_lone_gap_is_found_in_any_role(check, values):
    ((cell, finding),) = check({"value": [None, *values]}).findings().items()
    assert (cell, finding.kind) == ((0, "value"), "missing")
    assert finding.reason == "value is NULL, but 2,000 of 2,001 rows have a value"


def test_gaps_that_are_common_or_have_a_reason_are_left_alone(check, rng):
    amounts, places = rng.lognormal(3, 1, 10_000).round(2), np.arange(10_000)
    assert not check({"amount": np.where(places < 50, None, amounts).tolist()}).findings()
    status = np.where(places < 8, "open", "paid")
    assert not check({"amount": np.where(places < 8, None, amounts).tolist(), "status": status}).findings()


def test_a_gap_in_a_later_load_is_found_where_training_had_none(check):
    learned = check({"amount": [n / 7 for n in range(ROWS)]})
    assert list(learned.findings({"amount": [1.5, None, 2.5]})) == [(1, "amount")]


@pytest.mark.parametrize("stray", ["29.0", "-4", "2024-05-01"])
def test_a_number_among_words_is_found(check, stray):
    ((cell, finding),) = check({"class": [stray, *["first", "second", "steerage"] * 300]}).findings().items()
    assert (cell, finding.reason) == ((0, "class"), f"class is '{stray}', but 900 of 901 rows hold words")


def test_a_number_that_repeats_or_stands_among_names_is_left_alone(check):
    assert not check({"line": ["7"] * 4 + ["Circle", "District", "Northern"] * 300}).findings()
    titles = ["".join(chr(97 + n // 26**place % 26) for place in range(3)).title() + " and sons" for n in range(400)]
    assert not check({"title": ["1984", *titles, *titles[:100]]}).findings()


def people(rng):
    born = rng.integers(1800, 2000, ROWS).tolist()
    return {"dates": [f"born {year} in {rng.choice(['Lyon', 'Bonn', 'Osaka'])}" for year in born], "born": born}


def test_a_value_that_another_cell_contradicts_is_found(check, rng):
    table = people(rng)
    table["dates"][5], table["born"][5] = "born 1943 in Lyon", 1934
    ((cell, finding),) = check(table).findings().items()
    assert (cell, finding.kind, finding.context) == ((5, "born"), "conflict", ("dates",))
    assert "born is 1934, which dates = 'born 1943 in Lyon' does not hold, as it does in 1,999 of" in finding.reason


def test_a_part_that_is_often_absent_or_has_lost_its_accents_is_left_alone(check, rng):
    table = people(rng)
    table["born"][:100] = rng.integers(1800, 2000, 100).tolist()
    assert not check(table).findings()
    names = [str(name) for name in rng.choice(["Anna", "Bert", "Carl", "Dora", "Emil", "Fritz"], ROWS)]
    mail = [f"{name.lower()}{n}@example.org" for n, name in enumerate(names)]
    assert not check({"name": ["José", *names], "mail": ["jose1@example.org", *mail]}).findings()


def test_a_gap_is_found_in_the_rows_that_call_for_a_value(check):
    status = ["closed"] * 400 + ["open"] * 300
    found = check({"status": status, "cost": [None, *(n / 7 for n in range(399)), *[None] * 300]}).findings()
    assert {cell: each.reason for cell, each in found.items()} == {
        (0, "cost"): "cost is NULL, but 399 of 400 rows where status is 'closed' have a value"
    }


def test_half_of_a_pair_is_found_but_not_an_optional_answer(check, rng):
    north, east = (np.where(np.arange(1_000) < 600, rng.normal(size=1_000), None) for _ in range(2))
    east[3] = None
    assert list(check({"north": north.tolist(), "east": east.tolist()}).findings()) == [(3, "east")]
    east[4:12] = None
    assert not check({"north": north.tolist(), "east": east.tolist()}).findings()


@pytest.mark.parametrize("filler", ["0", "None"])
def test_a_filler_among_long_values_is_found(check, filler):
    found = check({"plate": [filler] * 6 + [f"KT {n % 200:03}" for n in range(ROWS)]}).findings()
    assert [(row, each.kind) for (row, _), each in found.items()] == [(row, "placeholder") for row in range(6)]


def test_the_first_of_a_counter_and_a_short_lists_none_are_no_fillers(check):
    assert not check({"id": [str(n) for n in range(120_000)]}).findings()
    assert not check({"pet": ["None"] * 5 + ["Cats", "Dogs", "Fish"] * 300}).findings()
