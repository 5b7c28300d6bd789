import pytest

ROWS = range(1_000)


@pytest.mark.parametrize(
    ("name", "values", "damaged", "suggested"),
    [
        ("title", [f"Report {row} on the harbour" for row in ROWS], "#NAME?", None),
        ("ratio", [str(row / 8) for row in ROWS], "#DIV/0!", None),
        ("account", [str(120_000_000_000 + row * 7_919) for row in ROWS], "1.2E+11", None),
        ("staff", ["1-5", "26-100", "101-500", "501-1000"] * 250, "25-Jun", "6-25"),
        ("gene", [f"{'ABCD'[row % 4]}RK{row}" for row in ROWS], "2-Sep", None),
        ("store", [f"{row * 97:05}" for row in ROWS], "2134", "02134"),
        ("zip", [str(60_000 + row * 3) for row in ROWS], "2134", "02134"),
        ("day", [f"2024-{row % 12 + 1:02}-{row % 28 + 1:02}" for row in ROWS], "45292", "2024-01-01"),
        ("day", [f"{row % 28 + 1}/{row % 12 + 1}/2024" for row in ROWS], "45292", "2024-01-01"),
    ],
)
@pytest.mark.parametrize("copies", [1, 100])
def test_damage_is_found_and_never_repaired(check, name, values, damaged, suggested, copies):
    found = check({name: [damaged] * copies + values}).findings()
    assert [row for row, _ in found] == list(range(copies))
    assert "looks like" in found[0, name].reason
    assert (found[0, name].suggested, found[0, name].confidence < 0.5) == (suggested, True)


@pytest.mark.parametrize(
    "values",
    [
        ["Ready"] * 800 + [f"{row % 5 + 17}-Dec" for row in range(200)],
        ["1.2E+11", *(f"{1.14 ** (row % 200):.3f}" for row in ROWS)],
        [f"{row:04}" for row in range(100, 2_000)] + [f"{row:03}" for row in range(10, 200)],
    ],
    ids=["months", "science", "hierarchy"],
)
def test_what_only_looks_like_damage(check, values):
    assert check({"value": values}).findings() == {}


def test_damaged_brackets_may_hold_most_rows(check):
    found = check({"years": ["2-Jan", "5-Mar", "10-Jun", "Less than 1", "11+"] * 200}).findings().values()
    assert {each.observed: each.suggested for each in found} == {"2-Jan": "1-2", "5-Mar": "3-5", "10-Jun": "6-10"}
