"""The spellings of one thing are decided together."""

import pyarrow as pa
import pytest

import sqlad

OTHERS = {"Bristol": 300, "Cardiff": 300, "Dundee": 300, "Exeter": 300, "Glasgow": 300}


def column(counts):
    return [text for text, rows in counts.items() for _ in range(rows)]


def mapping(find, counts):
    found = find({"town": column(counts)}).values()
    assert len(found) == sum(counts[text] for text in {finding.observed for finding in found})
    return {finding.observed: finding.suggested for finding in found}


@pytest.mark.parametrize(
    ("counts", "meant"),
    [
        ({"St Albans": 400, "ST ALBANS": 150, "St Albans ": 90, "St. Albans": 30}, "St Albans"),
        ({"St Albans": 2, "St Albans ": 400}, "St Albans"),
        ({"St Albans": 20, "ST ALBANS": 400}, "St Albans"),
        ({"Besançon": 300, "Besancon": 9}, "Besançon"),
        ({"Milton Keynes": 300, "MK": 40}, "Milton Keynes"),
        ({"Mill Road Depot": 300, "Mill Rd Depot": 40}, "Mill Road Depot"),
        ({"No Town": 3, "[no town]": 300}, "[no town]"),
    ],
)
def test_the_clean_form_wins_then_the_style_then_the_count(find, counts, meant):
    assert mapping(find, OTHERS | counts) == {text: meant for text in counts if text != meant}


@pytest.mark.parametrize(
    "texts", [["A", "A-", "A+", "A*"], ["1.5 kg", "15 kg", "1-5 kg"], ["x -5", "x 5"], ["mW", "MW"], ["C", "C#", "C++"]]
)
def test_signs_and_short_codes_keep_their_meaning(find, texts):
    assert mapping(find, {text: 400 - 50 * place for place, text in enumerate(texts)}) == {}


def test_marks_that_the_rest_of_the_row_tells_apart_are_two_things(find):
    towns = column(OTHERS | {"New Port": 300, "Newport": 50})
    assert len(find({"town": towns})) == 50
    assert find({"town": towns, "code": [f"code {len(town)} {town[0]}" for town in towns]}) == {}


def test_one_row_sets_no_case_for_hundreds(find):
    assert mapping(find, OTHERS | {"ST ALBANS": 400, "St Albans": 1}) == {}


def test_a_new_spelling_in_a_later_load_joins_its_group(find):
    found = find({"town": column(OTHERS)}, {"town": ["DUNDEE", "Dundee", "Leeds"]})
    assert [(row, each.suggested, each.confidence > 0.99) for row, each in found.items()] == [(0, "Dundee", True)]


def test_a_group_is_one_problem_with_its_mapping():
    towns = column(OTHERS | {"EXETER": 70, "Exeter ": 20})
    (problem,) = (line for line in sqlad.audit(pa.table({"town": towns})).problems.to_pylist() if line["score"])
    assert (problem["suggested"], problem["affected_rows"]) == ("Exeter", 90)
    assert problem["reason"] == "town has other spellings of 'Exeter': 'EXETER' (70), 'Exeter ' (20)"
    assert problem["condition"] == """"town"::VARCHAR COLLATE C IN ('EXETER', 'Exeter ')"""


@pytest.mark.parametrize(
    ("short", "values"),
    [
        ("M", ["Male", "Female"]),
        ("y", ["yes", "no"]),
        ("Mgr", ["Manager", "Engineer", "Analyst"]),
        ("Roman Cath", ["Roman Catholic", "Protestant", "Jewish"]),
        ("QA Engineer", ["Quality Assurance Engineer", "Data Engineer", "Analyst"]),
        ("Oil and gas", ["Oil & gas", "Banking", "Retail"]),
    ],
)
def test_a_short_form_in_several_rows_is_found(find, short, values):
    found = find({"value": [short] * 4 + values * 200})
    assert {row: each.suggested for row, each in found.items()} == dict.fromkeys(range(4), values[0])


def test_a_code_with_points_is_not_short_for_itself(find):
    assert not find({"country": ["U.K.", "U.S.A.", "France", "Uganda"] * 30})


def test_a_common_word_that_starts_another_is_left_alone(find):
    assert not find({"mode": ["Car", "Cargo bike", "Bus", "Business jet", "Carriage"] * 100})


@pytest.mark.parametrize("short", ["EC", "PGH"])
def test_a_code_for_a_common_value_is_found_in_a_long_list_and_beside_its_typos(find, short):
    towns = [f"{first}{last}" for first in ("Ash", "Brook", "Oak", "Wil") for last in ("ton", "ford", "by", "ville")]
    found = find({"town": [short] * 9 + ["Eau Cliare"] + ["Eau Claire", "Pittsburgh"] * 300 + towns * 5})
    meant = "Eau Claire" if short == "EC" else "Pittsburgh"
    assert {row: each.suggested for row, each in found.items()} == dict.fromkeys(range(9), meant) | {9: "Eau Claire"}


def test_the_other_cases_of_a_short_form_go_with_it(find):
    found = find({"sex": ["m"] * 30 + ["M"] * 90 + ["F"] * 40 + ["Male", "Female"] * 400})
    assert len(found) == 160
    assert found[0].suggested == "Male"
