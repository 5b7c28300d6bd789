"""A repair needs proof that the value cannot be real. What is only unusual stays as it is."""

import numpy as np
import pandas as pd
import pytest

import sqlad

AIRPORTS = {"Gambia": "BJL", "Slovakia": "BTS", "Portugal": "LIS", "Uruguay": "MVD", "Thailand": "BKK", "Canada": "YOW"}


@pytest.fixture
def con():
    with sqlad.connect() as connection:
        yield connection


def store(con, frame, name="t"):
    con.from_df(frame.reset_index(names="id")).create(name)


def repairs(con, options=""):
    changes = con.sql(f"SELECT record.id, column_name, new_value FROM sqlad_changes('t'{options})").fetchall()
    return {(row, column): value for row, column, value in changes}


def findings(con, options=""):
    found = con.sql(f"SELECT record.id, column_name, confidence FROM sqlad_explanations('t'{options})").fetchall()
    return {(row, column): confidence for row, column, confidence in found}


def trips(rng, size=4000):
    country = pd.Series(rng.choice(list(AIRPORTS), size))
    return pd.DataFrame({"country": country, "airport": country.map(AIRPORTS), "seat": rng.choice(list("ABC"), size)})


def bills(rng, size=20_000):
    nights, rate = rng.integers(2, 9, size), rng.uniform(40, 160, size).round(2)
    return pd.DataFrame({"nights": nights, "rate": rate, "due": (nights * rate).round(2)})


def mistype(frame, rows, rng):
    """Puts a letter into each row's country, and gives the right values."""
    right = {(row, "country"): frame.country[row] for row in rows}
    for (row, column), word in right.items():
        at = rng.integers(1, len(word) - 1)
        frame.loc[row, column] = word[:at] + rng.choice(list("fjqwxz")) + word[at:]
    return right


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("typos", [0, 60])
def test_unusual_cells_that_agree_are_no_finding_even_among_typos(con, rng, copies, typos):
    frame = trips(rng)
    frame.loc[: copies - 1, ["country", "airport"]] = "Zambia", "LUN"
    frame.loc[10, ["country", "airport"]] = "Slovenia", "LJU"
    right = mistype(frame, range(100, 100 + typos), rng)
    store(con, frame)
    assert findings(con).keys() == right.keys()
    assert repairs(con) == right


def test_two_typos_in_a_row_are_no_new_thing_if_a_third_cell_names_the_values(con, rng):
    frame = trips(rng).assign(office=lambda own: "office " + own.airport.str[::-1])
    frame.loc[0, ["country", "airport", "office"]] = "Portugla", "LIS", "ofice SIL"
    store(con, frame)
    assert repairs(con) == {(0, "country"): "Portugal", (0, "office"): "office SIL"}


def test_a_near_spelling_alone_is_a_finding_and_no_repair(con, rng):
    frame = trips(rng).drop(columns="airport")
    frame.loc[:1, "country"] = ["Yambia", "Slovania"]
    store(con, frame)
    assert 0 < max(findings(con).values()) < 0.5


def test_a_column_that_does_not_determine_another_names_nothing(con, rng):
    frame = trips(rng).drop(columns="airport")
    frame["market"] = np.where(frame.country == "Gambia", "Africa", "elsewhere")
    frame.loc[0, ["country", "market"]] = "Zambia", "Africa"
    store(con, frame)
    assert repairs(con) == {}


def test_a_typo_process_proves_one_offs_and_spares_what_recurs_or_ends_differently(con, rng):
    frame = trips(rng).drop(columns="airport")
    right = mistype(frame, range(100, 150), rng)
    frame.loc[:3, "country"] = ["Zambia", "Zambia", "Zambia", "Gambian"]
    store(con, frame)
    repaired = repairs(con)
    assert repaired.items() <= right.items()
    assert len(repaired) > 25


@pytest.mark.parametrize("columns", [["country", "seat"], ["country", "airport", "seat"]])
def test_a_new_value_in_a_load_is_kept(con, rng, columns):
    history, load = trips(rng), trips(rng, 500)
    mistype(history, range(60), rng)
    load.loc[:79, ["country", "airport"]] = "Zambia", "LUN"
    store(con, history[columns], "history")
    store(con, load[columns])
    con.execute("CALL sqlad_train('history')")
    assert repairs(con, ", model := 'history'") == {}


@pytest.mark.parametrize("country", ["Canada", "Senegal"])
def test_a_change_since_training_is_not_undone_but_a_typo_is(con, rng, country):
    history, load = (trips(rng, size).assign(desk=lambda own: "desk " + own.airport) for size in (4000, 500))
    load.loc[load.airport == "BJL", "country"] = country
    load.loc[0, ["country", "airport", "desk"]] = "Urugauy", "MVD", "desk MVD"
    store(con, history, "history")
    store(con, load)
    con.execute("CALL sqlad_train('history')")
    assert repairs(con, ", model := 'history'") == {(0, "country"): "Uruguay"}


def test_a_real_value_in_the_wrong_row_needs_two_cells_against_it(con, rng):
    frame = trips(rng).assign(desk=lambda own: "desk " + own.airport)
    frame.loc[0, ["country", "airport", "desk"]] = "Canada", "LIS", "desk LIS"
    store(con, frame)
    assert repairs(con) == {(0, "country"): "Portugal"}
    assert repairs(con, ", exclude := ['desk']") == {}


@pytest.mark.parametrize("dirty", ["Canada ", "CANADA", "canada", "Canada*", "Can&#97;da"])
def test_a_clean_spelling_is_not_changed_to_its_commoner_twin(con, rng, dirty):
    frame = trips(rng)
    frame.loc[frame.index[frame.country == "Canada"][1:], "country"] = dirty
    store(con, frame)
    assert set(repairs(con).values()) <= {"Canada"}


def test_a_dirtier_form_is_repaired_but_not_a_case_that_may_have_a_meaning(con, rng):
    frame = trips(rng).drop(columns="airport").assign(unit=rng.choice(["MW", "GW", "TW"], 4000))
    frame.loc[:1, "country"] = ["THAILAND", " Canada"]
    frame.loc[2, "unit"] = "mW"
    store(con, frame)
    assert repairs(con) == {(0, "country"): "Thailand", (1, "country"): "Canada"}


@pytest.mark.parametrize(
    "change",
    [lambda due: due * 0.85, lambda due: due * 0.1, lambda due: due + 4.5, np.floor, np.negative, np.zeros_like],
    ids=["discount", "deposit", "surcharge", "rounding", "refund", "free"],
)
def test_a_total_that_may_be_real_is_kept_and_a_moved_point_is_mended(con, rng, change):
    frame = bills(rng)
    frame.loc[:19, "due"] = change(frame.due[:20]).round(2)
    frame.loc[50] = 3, 7125.0, 213.75
    store(con, frame)
    assert repairs(con) == {(50, "rate"): "71.25"}


def test_a_gap_is_filled_from_several_rows_and_not_from_one(con, rng):
    guests = np.concatenate([np.repeat(np.arange(300), 12), np.repeat(np.arange(300, 500), 2)])
    frame = pd.DataFrame({"guest": [f"guest {n}" for n in guests], "home": rng.choice(list(AIRPORTS), 500)[guests]})
    right = {(row, "home"): frame.home[row] for row in range(0, 3600, 12)}
    frame.loc[[*range(0, 3600, 12), *range(3600, 4000, 2)], "home"] = None
    store(con, frame)
    assert repairs(con, ", fill_gaps := true, min_confidence := 0.5") == right


def test_repairs_hardly_depend_on_the_sample(con, rng):
    frame = trips(rng, 100_000).assign(desk=lambda own: "desk " + own.airport)
    mistype(frame, range(200), rng)
    frame.loc[200:399, "airport"] = rng.choice(list(AIRPORTS.values()), 200)
    store(con, frame)
    first = repairs(con).items()
    con.execute("CREATE OR REPLACE TABLE t AS FROM t ORDER BY hash(id)")
    assert len(first) > 300
    assert len(first ^ repairs(con, ", seed := 1").items()) < 0.05 * len(first)


def test_a_time_with_an_offset_is_never_moved_to_another_zone(con):
    con.execute("""CREATE TABLE t AS
        SELECT id, if(id = 5, '09:00:00+02', 8 + id % 3 || ':00:00+02')::TIMETZ AS opens, 'shop ' || id % 3 AS shop
        FROM range(3000) r(id)""")
    assert con.execute("SELECT record.id FROM sqlad_explanations('t')").fetchall() == [(5,)]
    assert not con.execute("FROM sqlad_repaired('t', min_confidence := 0) WHERE timezone(opens) <> 7200").fetchall()


def test_a_real_word_among_many_typos_is_not_repaired(con):
    words = ["Evolutionary", "Molecular", "Developmental", "Behavioural"]
    typos = [word[:at] + "q" + word[at:] for word in words for at in range(2, 9)]
    store(con, pd.DataFrame({"field": ["Revolutionary", *typos, *words * 500]}))
    assert {row for row, _ in repairs(con)} == set(range(1, len(typos) + 1))
