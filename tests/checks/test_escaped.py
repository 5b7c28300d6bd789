def notes(*odd):
    return {"note": [f"call back on line {number}" for number in range(500)] + list(odd)}


def test_free_text_that_is_still_escaped_is_found_and_repaired(check):
    found = check(notes("ask Mr O''Neill", "nuts &amp; bolts", "a cafÃ© order")).findings()
    assert [one.suggested for one in found.values()] == ["ask Mr O'Neill", "nuts & bolts", "a café order"]


def test_a_column_that_is_meant_to_hold_escapes_is_left_alone(check):
    assert not check(notes(*(f"nuts &amp; bolts, lot {number}" for number in range(100)))).findings()
