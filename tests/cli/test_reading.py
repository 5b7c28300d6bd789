"""Files as people save them give the findings of the clean file, with no option unless they are ambiguous."""

import bz2
import gzip
import json
from datetime import date

import duckdb
import pytest

import sqlad

WRONG = {(12, "city", "Lyno"), (300, "price", "98765.5"), (500, "shipped", "2025-06-20")}


def cells(found):
    return {(each["key"]["id"], each["column_name"], each["observed"]) for each in found}


def wrong(spell):
    return {(12, "city", "Lyno"), (300, "price", spell(98765.5)), (500, "shipped", spell(date(2025, 6, 20)))}


def lines(found):
    return sorted(each["line"] for each in found)


def numbers(spell):
    return lambda value: spell(value) if isinstance(value, float) else str(value)


def dates(form):
    return lambda value: value.strftime(form) if isinstance(value, date) else str(value)


def before_row(number, text):
    return lambda whole: whole.replace(f"\n{number},", f"\n{text}\n{number},")


GERMAN = numbers(lambda value: f"{value:,.2f}".translate(str.maketrans(",.", ".,")))


@pytest.mark.parametrize(
    ("how", "shift"),
    [
        ({}, 0),
        ({"name": "it's [a] $t.tsv", "delimiter": "\t"}, 0),
        ({"delimiter": ";", "encoding": "utf-8-sig", "lineterminator": "\r\n"}, 0),
        ({"spell": dates("%m/%d/%Y")}, 0),
        ({"spell": dates("%d.%m.%Y")}, 0),
        ({"edit": lambda text: f"Orders of 2025\n\n{text}"}, 2),
        ({"edit": lambda text: f"\n\n{text}\n\n"}, 2),
        ({"edit": before_row(5, "\n  \n,,,,,,,")}, 3),
        ({"edit": lambda text: text.replace("remark 5,", "remark\n\n \r\n5,")}, 3),
        ({"edit": lambda text: text.replace("\n", ",,\n")}, 0),
        ({"delimiter": "~", "encoding": "utf-16"}, 0),
        ({"delimiter": ";", "encoding": "cp1252", "edit": lambda text: f"sep=;\n{text}"}, 1),
        ({"edit": lambda text: text.replace("\n", "\r\n", 9)}, 0),
        ({"edit": lambda text: f"Orders,,,,,,,\n,,,,,,,\n{text}"}, 2),
        ({"delimiter": ";", "edit": lambda text: f"Orders, by day\n{text}"}, 1),
    ],
    ids=[
        *("clean", "tabs", "excel", "us", "dots", "title", "margins", "blanks", "breaks", "padding", "utf-16"),
        *("sep-line", "mixed-ends", "padded-title", "title-with-comma"),
    ],
)
def test_these_need_no_option_and_give_true_lines(save, dirty, findings, how, shift):
    found = findings(save(dirty, **how))
    assert cells(found) == wrong(how.get("spell", str))
    assert lines(found) == [13 + shift, 301 + shift, 501 + shift]
    assert {each["record"]["zip"] for each in found} == {"69001"}


@pytest.mark.parametrize("spell", [GERMAN, numbers("${:,.2f}".format), numbers("{} kg".format), dates("%d %b %y")])
def test_a_finding_shows_the_cell_as_the_file_has_it(save, dirty, findings, spell):
    assert cells(findings(save(dirty, spell=spell, delimiter=";"))) == wrong(spell)


def test_a_cell_is_accepted_as_the_finding_shows_it(folder, save, dirty, audit, findings):
    assert "read 'price' as amounts in $" in audit(save(dirty, spell=numbers("${:,.2f}".format))).stderr
    (folder / "fine.csv").write_text('column_name,value\nprice,"$98,765.50"\n')
    assert {each["column_name"] for each in findings("t.csv", "--accepted", "fine.csv")} == {"city", "shipped"}


def test_numbers_with_many_words_among_them_get_a_note(save, dirty, audit, findings):
    for row in dirty[::5]:
        row["price"] = "on request"
    assert "--role 'price=measure'" in audit(save(dirty)).stderr
    assert cells(findings("t.csv", "--role", "price=measure")) == WRONG


def test_dates_that_read_two_ways_are_not_guessed(save, clean, refusal, audit):
    save([{"id": row["id"], "day": f"0{row['id'] % 9 + 1}/02/2025"} for row in clean])
    assert "'%d/%m/%Y' or '%m/%d/%Y'" in refusal("t.csv")
    assert audit("t.csv", "--role", "day=category").exit_code == 0


@pytest.mark.parametrize("history", ["t.csv", "t.parquet"])
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_model_or_a_reference_settles_day_and_month(save, clean, history, is_stored):
    rows = [{"id": row["id"], "day": row["ordered"]} for row in clean]
    duckdb.execute(f"COPY (FROM '{save(rows)}') TO 't.parquet'")
    save(rows, spell=dates("%d/%m/%Y"))
    save([{"id": 700 + n, "day": f"0{n}/11/2025"} for n in range(1, 9)], "load.csv")
    if is_stored:
        sqlad.learn(history).save("m.duckdb")
    result = sqlad.audit("load.csv", **{"model": "m.duckdb"} if is_stored else {"reference": history})
    assert result.repaired()["day"][0].as_py() == date(2025, 11, 1)


def test_a_small_load_is_read_as_its_history_was(save, clean):
    save(clean[:3], "load.csv", spell=numbers("{} kg".format))
    assert sqlad.learn(save(clean, spell=numbers("{} kg".format))).audit("load.csv").passed
    assert sqlad.audit("load.csv", reference="t.csv").passed


def test_words_among_spelled_numbers_and_dates_do_not_make_them_text(save, dirty, findings):
    dirty[100] |= {"price": "N/A", "ordered": "N/A"}
    dirty[200] |= {"price": "ask Sales"}
    save(dirty, spell=lambda value: (dates("%d.%m.%Y") if isinstance(value, date) else GERMAN)(value), delimiter=";")
    found = findings("t.csv", "--decimal", ",", "--date-format", "%d.%m.%Y")
    gaps_and_words = {(101, "price"), (101, "ordered"), (201, "price")}
    assert {cell[:2] for cell in cells(found)} == {cell[:2] for cell in WRONG} | gaps_and_words


def test_what_comes_far_down_the_file_is_read(save, findings):
    rows = [{"id": n, "price": 10 + n * 7919 % 1001 / 100, "size": 20 + n * 31 % 50} for n in range(1, 30_001)]
    rows[-3]["price"], rows[-2]["price"], rows[-1]["size"] = "N/A", 5000.5, "large"
    wrong = {(29_998, "price", None), (29_999, "price", "5000.5"), (30_000, "size", "large")}
    assert cells(findings(save(rows))) == wrong


def test_codes_keep_their_spelling(save, dirty, findings):
    rows = [row | {"id": 10**20 + row["id"]} for row in dirty]
    rows[4] |= {"city": "Nicce"}
    found = {each["observed"]: each["record"] for each in findings(save(rows), "--role", "id=key")}
    assert (found["Nicce"]["id"], found["Nicce"]["zip"]) == ("100000000000000000005", "06000")


@pytest.mark.parametrize("line", ["1,2", "1,2,3,4,5,6,7,8,9,10", "# a remark"])
def test_a_ragged_line_is_a_finding_with_its_line(save, dirty, findings, line):
    dirty[0]["note"] = "on\nthree\nlines"
    found = findings(save(dirty, edit=before_row(399, line)))
    assert lines(found) == [15, 303, 402, 504]
    assert (found[0]["line"], found[0]["column_name"], set(found[0]["record"].values())) == (402, None, {None})


def test_damage_is_in_every_output_and_fails_the_audit(folder, save, clean, audit):
    save(clean, edit=before_row(399, "1,SECRET"))
    for options in ["--html", "r.html"], ["--format", "csv"]:
        done = audit("t.csv", *options)
        assert (done.exit_code, "400" in done.stdout, "SECRET" in done.output) == (1, True, False)
    assert "has 2 fields where the header has 8" in (folder / "r.html").read_text("utf-8")
    assert audit("t.csv", "--fail-above-count", "1").exit_code == 0
    result = sqlad.audit("t.csv")
    assert result.problems.select(["kind", "affected_rows"]).to_pylist()[0] == {
        "kind": "short_line",
        "affected_rows": 1,
    }
    assert len(result.repaired()) == 601


def test_a_shortfall_that_many_lines_share_is_one_remark_and_is_not_repaired(folder, save, clean, audit):
    rows = [{name: row[name] for name in ("id", "city", "zip", "country")} for row in clean]
    rows[11] |= {"city": "Lyno"}
    save(rows, edit=lambda text: text.replace("69001,FR\n", "69001\n", 13))
    result = sqlad.audit("t.csv")
    assert result.findings["observed"].to_pylist() == ["Lyno"]
    assert [each["score"] for each in result.problems.to_pylist() if each["kind"] == "short_line"] == [None]
    audit("t.csv", "--repaired", "out.csv", "--fill-gaps")
    assert (folder / "out.csv").read_bytes() == (folder / "t.csv").read_bytes()


def test_a_row_that_starts_like_a_comment_is_a_row(save, dirty, audit):
    assert "of 600 rows" in audit(save(dirty, edit=lambda text: text.replace("\n7,", "\n#7,"))).stdout


def test_a_row_of_units_is_left_out_with_a_note(save, dirty, audit, findings):
    units = dict.fromkeys(dirty[0]) | {"price": "EUR", "ordered": "YYYY-MM-DD", "zip": "-"}
    assert cells(findings(save([units, *dirty]))) == WRONG
    assert "t.csv: left out line 2, which holds units" in audit("t.csv").stderr
    assert "of 601 rows" in audit(save([units | {"city": "Lyon"}, *dirty])).stdout


def with_foot(rows, **cells):
    return [*rows, dict.fromkeys(rows[0]) | {"price": round(sum(row["price"] for row in rows), 2)} | cells]


@pytest.mark.parametrize("cells", [{"id": "Total"}, {"city": "Grand total:", "zip": 600}, {}])
def test_a_row_of_totals_is_left_out_with_a_note(save, dirty, audit, findings, cells):
    assert findings(save(with_foot(dirty, **cells))) == findings(save(dirty))
    done = audit(save(with_foot(dirty, **cells)))
    assert "of 600 rows" in done.stdout
    assert "t.csv: left out line 602" in done.stderr


def test_each_file_has_its_own_totals_spelled_like_its_numbers(save, dirty, findings):
    for name, rows in ("a.csv", dirty[:200]), ("b.csv", dirty[200:]):
        save(with_foot(rows, id="Summe"), name, spell=GERMAN, delimiter=";")
    assert cells(findings("*.csv")) == wrong(GERMAN)


@pytest.mark.parametrize("cells", [{"id": "Total", "price": 1000.5}, {"id": 601, "city": "Lyon"}, {"price": 1000.5}])
def test_a_last_row_that_may_be_data_is_audited(save, dirty, audit, cells):
    assert "of 601 rows" in audit(save(with_foot(dirty, **cells))).stdout


def test_a_file_without_a_header_keeps_its_first_row(save, dirty, audit, findings):
    assert "with no header" in audit(save(dirty, edit=lambda text: text.split("\n", 1)[1])).stderr
    assert lines(findings("t.csv")) == [12, 300, 500]


def test_one_column_with_blank_lines(save, dirty, findings):
    save([{"price": row["price"]} for row in dirty], edit=lambda text: text.replace("\n", "\n\n", 5))
    assert lines(findings("t.csv")) == [306]


@pytest.mark.parametrize(("name", "place"), [("t.parquet", "row"), ("t.json", "row"), ("t.jsonl.gz", "line")])
def test_other_formats(save, dirty, findings, name, place):
    options = "(ARRAY true)" if name == "t.json" else ""
    duckdb.execute(f"COPY (SELECT *, {{'a': [id]}} AS nested FROM '{save(dirty)}') TO '{name}' {options}")
    found = findings(name)
    assert cells(found) == WRONG
    assert sorted(each[place] for each in found) == [12, 300, 500]


def test_a_parquet_column_may_have_the_name_of_the_readers_own(save, dirty, findings):
    duckdb.execute(f"COPY (SELECT *, 'x' AS file_row_number FROM '{save(dirty)}') TO 't.parquet'")
    assert sorted(each["row"] for each in findings("t.parquet")) == [12, 300, 500]


def test_json_with_a_word_for_a_gap_and_a_blank_line(folder, dirty, findings):
    dirty[590]["price"] = "N/A"
    (folder / "t.jsonl").write_text("\n" + "\n".join(json.dumps(row, default=str) for row in dirty))
    found = findings("t.jsonl")
    assert (cells(found), lines(found)) == ({*WRONG, (591, "price", None)}, [13, 301, 501, 592])


def test_several_files_are_one_table(folder, save, dirty, findings, refusal):
    save(dirty[:200], "a.csv")
    save([dict(reversed(row.items())) for row in dirty[200:]], "b.csv", delimiter=";")
    (folder / "b.csv.gz").write_bytes(gzip.compress((folder / "b.csv").read_bytes()))
    assert {(each["source"], each["line"]) for each in findings("*.csv")} == {
        ("a.csv", 13),
        ("b.csv", 101),
        ("b.csv", 301),
    }
    assert cells(findings("a.csv", "b.csv.gz")) == WRONG
    assert "'city'" in refusal("a.csv", save([{"id": 1}], "c.csv"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.json", b"[]", "is empty"),
        ("t.json", b'[{"a": 1}, {"a"', "Malformed"),
        ("t.xlsx", b"PK\x03\x04", "cannot be read as a workbook"),
        ("t.csv", "東京,大阪\n名古屋市,京都\n".encode("shift_jis"), "--encoding"),
        ("t.duckdb", b"not a database", "not a valid DuckDB"),
        ("t.csv.gz", gzip.compress(b"a,b\n1,2\n", mtime=0)[:15], "t.csv.gz cannot be read"),
        ("t.jsonl.gz", b"not packed", "t.jsonl.gz"),
        ("t.csv", gzip.compress(b"a,b\n1,2\n", mtime=0), "is compressed"),
        ("t.csv.bz2", bz2.compress(b"a,b\n1,2\n"), "is compressed"),
        ("t.parquet", b"not really a Parquet file", "t.parquet"),
    ],
)
def test_what_is_no_table_is_refused(folder, refusal, name, content, message):
    (folder / name).write_bytes(content)
    assert message in refusal(name)


def test_a_code_that_a_spreadsheet_has_rounded_stays_as_it_is_written(folder, findings):
    accounts = [f"{n},{448_000_000_000 + n * 79_190_003}" for n in range(1, 400)]
    (folder / "accounts.csv").write_text("\n".join(["id,account", "0,4.48E+11", *accounts]))
    ((observed, reason),) = ((each["observed"], each["reason"]) for each in findings("accounts.csv"))
    assert observed == "4.48E+11"
    assert "a spreadsheet has rounded" in reason
