"""Typos are found at any rate, in values and in words, and real relatives are left alone."""

import random

import pytest

STREETS = ["Harbour", "Station", "Victoria", "Orchard", "Meadow", "Chestnut", "Cathedral", "Windmill"]


def mistyped(text, rng):
    at = rng.randrange(len(text) - 1)
    head, tail = text[:at], text[at:]
    typo = rng.choice([head + rng.choice("bcdfgjkqvwxz") + tail, head + tail[1:], head + tail[1] + tail[0] + tail[2:]])
    return typo if typo != text else mistyped(text, rng)


def made_up_names(rng, count):
    return ["".join(rng.choices("bdglmnprst" + 2 * "aeiou", k=11)).title() for _ in range(count)]


@pytest.mark.parametrize("share", [0.01, 0.05, 0.2, 0.4])
@pytest.mark.parametrize("values", [["NORTH", "SOUTH", "EAST"], ["Yes", "No"], ["2031-H2"], STREETS])
def test_there_is_no_rate_at_which_typos_go_unseen(find, values, share):
    rng = random.Random(0)
    clean, wrong = rng.choices(values, k=3000), int(3000 * share)
    found = find({"a": [mistyped(text, rng) for text in clean[:wrong]] + clean[wrong:]})
    assert max(found) < wrong
    assert sum(finding.suggested == clean[row] for row, finding in found.items()) >= 0.85 * wrong


@pytest.mark.parametrize("wrong", [30, 300, 900])
def test_typos_that_crowd_on_a_few_keys_are_found(find, wrong):
    rng = random.Random(0)
    clean = rng.choices(["GBP", "JPY"], k=3000)
    dirty = [text[0] + rng.choice("QWERTZUI") + text[1:] for text in clean[:wrong]]
    assert set(find({"a": dirty + clean[wrong:]})) == set(range(wrong))


def test_typos_are_found_among_thousands_of_values_and_in_a_later_load(find):
    rng = random.Random(0)
    clean = rng.choices(made_up_names(rng, 3000), k=30_000)
    table = {"a": [mistyped(text, rng) for text in clean[:200]] + clean[200:]}
    found = find(table)
    assert len(found.keys() & range(200)) >= 180
    assert len(found) <= 202
    load = [mistyped(text, rng) for text in clean[200:300]] + made_up_names(rng, 100)
    found = find(table, {"a": load})
    assert len(found) >= 85
    assert max(found) < 100


def test_a_word_is_corrected_in_a_value_that_never_repeats(find):
    addresses = [f"{number} {STREETS[number % 8]} Road" for number in range(800)]
    addresses[3] = "3 Orchrad Road"
    ((row, finding),) = find({"a": addresses}, roles={"a": "key"}).items()
    assert (row, finding.observed, finding.suggested) == (3, "3 Orchrad Road", "3 Orchard Road")
    assert finding.confidence < 0.5


def test_another_column_lends_its_words(find):
    home = [f"{number} {STREETS[number % 8]} Road" for number in range(400)]
    office = [f"{number} Station Road" for number in range(400)]
    office[5] = "5 Catehdral Road"
    assert 5 not in find({"office": office})
    assert "'Cathedral'" in find({"home": home, "office": office})[5].reason


@pytest.mark.parametrize(
    "counts",
    [
        {"AAA": 900, "AA": 300, "A": 100, "BBB": 800, "BB": 250, "B": 90},
        {"Education": 500, "Educational": 40, "Action": 300},
        {"Block 1": 900, "Block 2": 700, "Block 12": 2, "Block 21": 1},
        {f"{prefix}1.{minor}.0": rows for minor in range(9) for prefix, rows in (("", 200), ("v", 1))},
    ],
    ids=["grades", "endings", "numbers", "series"],
)
def test_real_relatives_are_no_typos(find, counts):
    assert find({"a": [text for text, rows in {**counts, "none given": 400}.items() for _ in range(rows)]}) == {}


def test_a_near_spelling_with_a_row_of_its_own_is_a_new_thing(find):
    rng = random.Random(0)
    streets = rng.choices(STREETS, k=3000)
    codes = [str(STREETS.index(street) * 111) + "x" for street in streets]
    streets[:60] = [mistyped(street, rng) for street in streets[:60]]
    streets[60:62], codes[60:62] = ["Meadows", "Meadows"], ["new", "new"]
    assert set(find({"street": streets, "code": codes})) == set(range(60))


def test_excerpts_may_be_cut_in_a_word_but_are_still_read(find, rng):
    words = "packages accounts requests deposits furiously carefully blithely regular special pending express ironic"
    prose = " ".join(rng.choice(words.split(), 20_000))
    notes = [prose[start : start + 70] for start in rng.integers(len(prose) - 70, size=3_000)]
    notes[0] = "ges accounts furiuosly regular deposits carefully pending special expr"
    found = find({"note": notes})
    assert {row: each.observed for row, each in found.items()} == {0: "furiuosly"}


def test_spaces_that_fall_anywhere_in_a_token_are_no_padding(find, rng):
    tokens = ["".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz0123456789 "), 12)) for _ in range(5_000)]
    assert not find({"token": tokens})


PLACES = ["Store/Commercial", "Residential Building", "Street/Sidewalk", "Park/Playground", "Mobile Food Vendor"]


def test_a_repeated_word_that_the_dictionary_lacks_is_found_beside_its_right_form(find):
    found = find({"place": ["Comercial"] * 5 + PLACES * 60})
    assert {row: each.suggested for row, each in found.items()} == dict.fromkeys(range(5), "Commercial")
    assert all(each.confidence < 0.5 for each in found.values())


def test_another_english_word_is_no_typo(find, rng):
    words = ["Evolutionary", "Marine", "Molecular", "Biology", "History", "Theory", "Modern", "Ancient", "Applied"]
    titles = [" ".join(rng.choice(words, 4, replace=False)) for _ in range(600)]
    assert not find({"title": ["Revolutionary Modern History", *titles]})
    assert list(find({"title": ["Mevolutionary Modern History", *titles]})) == [0]
