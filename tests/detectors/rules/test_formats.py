import string
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest

from sqlad.text.shapes import shapes_of

ROWS = 2_000
rng = np.random.default_rng(0)
NUMBERS = rng.integers(1, 10_000, ROWS).tolist()
WORDS = ["".join(rng.choice(list(string.ascii_lowercase), rng.integers(3, 9))) for _ in range(ROWS)]
PAIRS = list(zip(NUMBERS, WORDS, strict=True))
TAILS = [f"N{number}{word[: number % 3].upper()}" for number, word in PAIRS]
SKUS = [f"{word[:2].upper()}-{number:05}" for number, word in PAIRS]
ZIPS = [f"{number * 10:05}" for number in NUMBERS]


@pytest.mark.parametrize(
    ("values", "stray"),
    [
        (TAILS, "D942DN"),
        (TAILS, "N9 42DN"),
        (SKUS, "AB-1234"),
        (SKUS, "AB12345"),
        (SKUS, "AB-12O45"),
        (ZIPS, "1234"),
        (ZIPS, "1234x"),
        ([f"ORD-{number}" for number in range(ROWS)], "ODR-17"),
        ([f"({200 + number % 700}) 555-{number:04}" for number in NUMBERS], "555-0101"),
        ([f"{word}@example.org" for word in WORDS], "ann.example.org"),
        ([str(UUID(bytes=rng.bytes(16))) for _ in range(ROWS)], "123e4567-e89b-12d3-a456-42661417400"),
        ([word[:2].upper() for word in WORDS], "Calif"),
        ([f"{number / 10} kg" for number in NUMBERS], "heavy"),
        ([str(number / 10) for number in NUMBERS], "twelve"),
    ],
)
def test_a_shape_that_the_column_lacks(check, values, stray):
    found = check({"value": [stray, stray, *values]}).findings()
    assert list(found) == [(0, "value"), (1, "value")]
    assert (found[0, "value"].kind, found[0, "value"].observed) == ("pattern", stray)


@pytest.mark.parametrize(
    ("values", "rare"),
    [
        ([word.title() for word in WORDS], "O'Brien-Núñez"),
        ([f"{number} {word.title()} St" for number, word in PAIRS], "PO Box 12"),
        ([f"{word} and {word[::-1]}" for word in WORDS], "call 555-0101!"),
        ([f"{word}_{number}.pdf" for number, word in PAIRS], "film (2).mp4"),
        ([f"${number / 100:.2f}" for number in NUMBERS], "-$1,250.00"),
        ([f"{20 + number % 70} kg" for number in NUMBERS], "101.5 kg"),
        (["DC-9", "DC-8", "MD-88", "A320"] * 500, "DC-3"),
        ([f"DC-{number % 90}" for number in NUMBERS], "DC-300"),
        (TAILS, "N3"),
        ([f"T{number}" for number in range(8_000, 10_000)], "T10000"),
        ([f"INV-2024-{number:04}" for number in range(ROWS)], "INV-2025-0001"),
    ],
)
def test_a_rare_but_valid_value(check, values, rare):
    assert check({"value": [*values, rare]}).findings() == {}


def test_a_second_shape_that_many_rows_have_is_meant(check):
    assert check({"value": [*SKUS, *(f"{number}/X" for number in range(60))]}).findings() == {}


def test_an_odd_code_that_repeats_as_the_others_do_is_meant(check):
    assert check({"value": SKUS[:200] * 20 + ["misc"] * 15}).findings() == {}
    assert len(check({"value": SKUS[:200] * 20 + ["misc"] * 2}).findings()) == 2


def test_the_reason_names_the_start(check):
    finding = check({"tail": ["D942DN", *TAILS]}).findings()[0, "tail"]
    assert finding.reason == "tail is 'D942DN', but 2,000 of 2,001 rows start with 'N'"


@pytest.mark.parametrize(
    ("values", "stray", "suggested"),
    [(SKUS, " ab-12345", "AB-12345"), (SKUS, "AB-1", None), ([str(n / 10) for n in NUMBERS], "$1,200.5", "1200.5"),
     ([str(n / 10) for n in NUMBERS], "1,5", None)],
)  # fmt: skip
def test_a_suggestion_is_never_sure_enough_to_be_applied(check, values, stray, suggested):
    finding = check({"value": [stray, *values]}).findings()[0, "value"]
    assert finding.suggested == suggested
    assert finding.confidence < 0.99


def test_a_frequent_word_among_numbers_is_a_note(check):
    checked = check({"value": ["unknown"] * 100 + [str(number) for number in NUMBERS]})
    assert checked.findings() == {}
    assert [(*note[:3], note.affected_rows) for note in checked.notes()] == [("value", "missing", "unknown", 100)]


def test_marks_that_mean_something_in_a_pattern_stay_text(check):
    values = [f"a.(b[{number:05}]\\*" for number in NUMBERS]
    assert list(check({"value": ["ax(b[00001]\\*", *values]}).findings()) == [(0, "value")]


def test_a_bound_that_recurs_among_numbers_is_meant(check, rng):
    levels = [*rng.lognormal(2, 0.5, 3000).round(1).astype(str), "<0.5", "<0.5", "high", "high"]
    assert {finding.observed for finding in check({"level": levels}).findings().values()} == {"high"}


def test_one_very_long_value_in_most_rows_is_no_shape(check):
    assert check({"value": ["x" * 1_500] * 5_000 + WORDS[:40]}).rules("format") == ()


def test_digits_of_another_script_are_not_suggested_for_themselves(check):
    assert check({"value": ["१२", *(str(number / 10) for number in NUMBERS)]}).findings()[0, "value"].suggested is None


@pytest.mark.parametrize(
    ("values", "stray"),
    [
        ([f"Ticket-{number:05} {number * 7}: asks {number % 9}" for number in range(ROWS)], "my card was stolen"),
        ([f"{number % 28 + 1}/01/2024 saw {word} {number}" for number, word in PAIRS], "31/04/2024 saw Dr Jones"),
    ],
)
def test_prose_is_never_quoted(check, values, stray):
    checked = check({"value": [stray, *values]})
    assert (checked.columns[0].role, checked.findings()) == ("text", {})


@pytest.mark.parametrize(
    "values", [[f"(212) 555-{number:04}" for number in range(ROWS)], [rng.bytes(32).hex() for _ in range(ROWS)]]
)
def test_codes_that_are_taken_for_text_have_a_format_unless_the_user_says_text(check, values):
    table = {"value": [values[0][:-3], *values]}
    checked = check(table)
    assert (checked.columns[0].role, list(checked.findings())) == ("text", [(0, "value")])
    assert check(table, roles={"value": "text"}).findings() == {}


def mistyped(values, share):
    """With a letter put in, a character left out, or two swapped. Only those whose shape changes count as wrong."""
    random, dirty = np.random.default_rng(1), list(values)
    for row in random.choice(len(values), round(share * len(values)), replace=False):
        head, tail = values[row][: (at := random.integers(len(values[row]) - 1))], values[row][at:]
        dirty[row] = head + random.choice([f"x{tail}", tail[1:], tail[1] + tail[0] + tail[2:]])
    shapes = (shapes_of(pa.array(each)).to_pylist() for each in (values, dirty))
    return dirty, {row for row, (old, new) in enumerate(zip(*shapes, strict=True)) if old != new}


@pytest.mark.parametrize("share", [0.01, 0.1, 0.4])
@pytest.mark.parametrize(
    "values",
    [
        SKUS,
        [f"{number % 12 + 1:02}/{number % 28 + 1:02}/{2000 + number % 23}" for number in NUMBERS],
        [str(UUID(bytes=rng.bytes(16))) for _ in range(ROWS)],
    ],
    ids=["sku", "date", "uuid"],
)
def test_broken_shapes_are_found_at_any_rate(check, values, share):
    dirty, wrong = mistyped(values, share)
    wrong = {row for row in wrong if len(values[row]) < 36 or len(dirty[row]) != 36}
    found = {row for row, _ in check({"value": dirty}).findings()}
    assert len(found & wrong) >= 0.85 * len(wrong)
    assert all(dirty[row] != values[row] for row in found)


@pytest.mark.parametrize("share", [0.01, 0.12, 0.4])
def test_text_among_numbers_is_found_at_any_rate(check, share):
    values = [str(number / 10) for number in NUMBERS]
    wrong = range(round(share * ROWS))
    for row in wrong:
        values[row] = [f"{values[row][:1]}q{values[row][1:]}", f"{values[row]} kg", WORDS[row] + "ed"][row % 3]
    checked = check({"value": values})
    assert checked.columns[0].role == "measure"
    assert {row for row, _ in checked.findings()} == set(wrong)


@pytest.mark.parametrize(
    ("usual", "second", "share"),
    [
        ("58{:04}", "C58{:04}", 0.02),
        ("8{:04}", "8{:04}B", 0.08),
        ("9{:04}", "94102-{:04}", 0.005),
        ("AB-{:05}", "AB-{:05}-R", 0.005),
        ("INV-{:05}", "CRN-{:05}", 0.005),
        ("10.5", "11.0.1", 0.007),
        ("110{:04}", "110N{:04}", 0.05),
        ("{}M", "{}k", 0.03),
        ("{}.5", "{0} - 1{0}", 0.005),
    ],
)
def test_a_second_format_is_right(check, usual, second, share):
    values = [(second if row < share * ROWS else usual).format(number) for row, number in enumerate(NUMBERS)]
    assert check({"reference": values}).findings() == {}


def test_small_letters_are_no_second_format(check):
    values = [f"8{number:04}{'Bb'[row < 30] * (row < 400)}" for row, number in enumerate(NUMBERS)]
    assert {row for row, _ in check({"reference": values}).findings()} == set(range(30))
