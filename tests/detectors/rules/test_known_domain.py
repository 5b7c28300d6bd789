import subprocess
import sys

import pyarrow as pa
import pycountry
import pytest
from stdnum import ean, iban, luhn

ROWS = range(300)
COUNTRIES = list(pycountry.countries)[:120]


@pytest.mark.parametrize(
    ("name", "values", "invalid", "rare"),
    [
        ("origin", [country.alpha_3 for country in COUNTRIES], "QQQ", "ZWE"),
        ("place", [country.name for country in COUNTRIES], "Portgual", "Holland"),
        ("state", ["IL", "WI", "MI"] * 100, "IX", "IN"),
        ("currency", ["EUR", "USD"] * 100, "UDS", "AUD"),
        ("zip", [str(60_000 + row) for row in ROWS], "6O601", "60601-1234"),
        ("postcode", [f"M{row % 90 + 1} {row % 9}AB" for row in ROWS], "M1 AAB", "EC1A 1BB"),
        ("phone", [f"(212) 555-{row:04}" for row in ROWS], "(212) 555-010", "+44 20 7946 0018"),
        ("contact", [f"user{row}@example.org" for row in ROWS], "ann@example..org", "o'brien+x@mail.example.ie"),
        ("url", [f"https://example.org/{row}" for row in ROWS], "https//example.org/1", "www.example.com"),
        (
            "item",
            [(code := f"400638{row * 37:06}") + ean.calc_check_digit(code) for row in ROWS],
            "4006381333932",
            "4006381333931",
        ),
        (
            "card",
            [(code := f"4{row * 7919:014}") + luhn.calc_check_digit(code) for row in ROWS],
            "4111111111111112",
            "378282246310005",
        ),
        (
            "account",
            [f"DE{iban.calc_check_digits(f'DE00{row:018}')}{row:018}" for row in ROWS],
            "DE00370400440532013000",
            "GB82WEST12345698765432",
        ),
    ],
)
def test_an_invalid_value_is_found_and_a_rare_valid_one_is_not(check, name, values, invalid, rare):
    assert list(check({name: [invalid, rare, *values]}).findings()) == [(0, name)]


def test_a_valid_value_is_no_typo_but_its_dirty_form_is_found(con, rows):
    states = ["IN", "il", *["IL"] * 2_000, *["WI"] * 500]
    con.register("t", pa.table({"state": states, "country": ["Austria", "Austrlia", *["Australia", "Japan"] * 1_250]}))
    assert set(rows("SELECT observed FROM sqlad_explanations('t')")) == {("il",), ("Austrlia",)}


def test_a_column_that_follows_another_list_is_left_alone(check):
    codes = [country.alpha_3 for country in COUNTRIES] + ["GER", "SUI", "NED", "CRO", "DEN", "GRE"]
    assert check({"country": codes}).findings() == {}


def test_a_coordinate_that_is_not_on_the_globe(check, rng):
    table = {"lat": rng.uniform(-80, 80, 500), "lon": rng.uniform(0, 360, 500)}
    table["lat"][5] = 97.5
    assert list(check(table).findings()) == [(5, "lat")]


def test_no_list_is_loaded_for_other_columns():
    script = """
import sys, sqlad, pyarrow as pa
sqlad.audit(pa.table({"colour": ["red", "green"] * 50, "n": range(100), "sku": [f"AB-{n}" for n in range(100)]}))
sys.exit(any(name in sys.modules for name in ("pycountry", "phonenumbers", "stdnum")))
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_code_of_the_other_length_is_wrong_only_beside_its_twin(check):
    codes = ["PRT", "GBR", "FRA", "ESP"] * 500 + ["CN"] * 20
    assert check({"country": codes}).findings() == {}
    found = check({"country": codes + ["CHN"] * 10}).findings().values()
    assert [(each.observed, each.suggested) for each in found] == [("CN", "CHN")] * 20


@pytest.mark.parametrize(
    ("usual", "alias"),
    [
        (["United Kingdom", "France", "Japan"], "UK"),
        (["USA", "Canada", "Mexico"], "United States"),
        (["Texas", "Ohio", "Utah"], "TX"),
        (["Yes", "No"], "TRUE"),
    ],
)
def test_a_second_name_for_one_member_is_found_and_not_repaired(check, usual, alias):
    name = "state" if "Texas" in usual else "country"
    found = check({name: [alias] * 40 + usual * 200}).findings()
    assert [(row, each.suggested) for (row, _), each in found.items()] == [(row, usual[0]) for row in range(40)]
    assert all(each.confidence < 0.5 for each in found.values())


def test_a_members_only_name_may_be_a_code(check):
    assert not check({"country": ["UK"] * 40 + ["France", "Japan", "Congo", "Niger", "Nigeria"] * 200}).findings()
    assert not check({"country": ["N/A"] * 40 + ["France", "Japan", "Namibia"] * 200}).findings()


@pytest.mark.parametrize(("name", "low", "high", "wrong"), [("birth_month", 1, 12, 13), ("pct_done", 0, 100, 104)])
def test_a_number_outside_the_range_that_its_name_implies(check, rng, name, low, high, wrong):
    assert list(check({name: [wrong, *rng.integers(low, high + 1, 900).tolist()]}).findings()) == [(0, name)]


def test_a_range_that_the_column_runs_past_is_none(check, rng):
    table = {"month": rng.geometric(0.35, 2_000), "percent_of_plan": rng.normal(75, 9, 2_000).round(1)}
    assert table["month"].max() > 12
    assert table["percent_of_plan"].max() > 100
    assert not check(table).findings()


def test_a_count_of_days_may_grow_past_a_month(check, rng):
    learned = check({"day": rng.integers(1, 25, 2_000)})
    assert not learned.findings({"day": [31, 32, 33]})
