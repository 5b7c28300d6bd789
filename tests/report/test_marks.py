"""What is marked as fine in the report, or listed from the command's CSV, is exactly what the next audit leaves out."""

import csv
from collections import Counter

import duckdb
import pyarrow as pa
import pytest
from click.testing import CliRunner

import sqlad
from sqlad.cli import main
from sqlad.report.page import render_page

pytestmark = pytest.mark.slow

ODD = ["=Lyon", "'=Lyon", "Lyon ", " Lyon", 'Ly"on', "Ly\non", "Ly\\non", "Ly,on", "Lyon\xa0"]


def cells(result):
    return Counter(
        (each["source"], each.get("line") or each["rowid"], each["column_name"]) for each in result.findings.to_pylist()
    )


def mark(item, name="Fine"):
    item.get_by_role("button", name=name, exact=True).first.click()


def saved(page, name, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    download.value.save_as(folder / name)
    return folder / name


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_marks_outlast_a_reload_and_come_back_through_accepted(visit, report, result, shop, tmp_path):
    page = visit(report)
    for text in ("Lyno", "DE → JP", "weight is unusually"):
        mark(page.locator("#problems > li", has_text=text))
    page.get_by_role("button", name="weight is unusually").click()
    exception = int(page.locator("li.finding .toggle b").first.inner_text().split()[1])
    mark(page.locator("li.finding").first, "To fix")
    page.reload()
    assert page.locator("#tray").get_by_role("status").inner_text().startswith("3 of ")
    (fix,) = read(saved(page, "fixes.csv", tmp_path))
    assert (fix["place"], fix["column_name"]) == (f"Rowid {exception}", "weight")

    again = sqlad.audit(shop, accepted=saved(page, "accepted.csv", tmp_path))
    weights = {place for _, place, column in cells(result) if column == "weight"}
    gone = [place for _, place, _ in cells(result) - cells(again)]
    assert sorted(gone) == sorted({12, 18, 24, 34, *weights} - {exception})
    assert f"{len(gone)} findings were accepted earlier and left out" in visit(again).locator("#top").inner_text()
    with sqlad.connect() as connection:  # The file also suits the catalog.
        accepted = f"read_csv('{tmp_path / 'accepted.csv'}', all_varchar = true)"
        assert connection.execute(f"INSERT INTO sqlad.accepted BY NAME FROM {accepted}").fetchall()[0][0] > 3


@pytest.fixture(scope="module")
def files(tmp_path_factory, orders_sql):
    """Two files with no key, the same awkward values on the same lines, and a line that is too long."""
    connection = duckdb.connect()
    rows = connection.execute(orders_sql).sql('SELECT city AS "=city", country, region FROM orders').fetchall()[18:]
    for at, value in enumerate(ODD):
        rows[6 * at] = (value, *rows[6 * at][1:])
    paths = [tmp_path_factory.mktemp("files") / "orders.csv" for _ in range(2)]
    for path in paths:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("=city", "country", "region"), *rows[:999], (*rows[0], 1), *rows[999:]])
    return list(map(str, paths))


@pytest.mark.parametrize("view", ["problems", "findings"])
def test_awkward_values_of_rows_without_a_key(visit, files, tmp_path, view):
    before = sqlad.audit(files)
    assert len(before.findings) == 2 * (len(ODD) + 1)
    page = visit(before, f"#view={view}")
    for item in page.locator("#content li").all()[::2]:
        mark(item)
    page.get_by_role("link", name="Findings").click()
    places = page.locator("li.finding[data-mark=fine] .toggle b").all_inner_texts()
    accepted = saved(page, "accepted.csv", tmp_path)
    gone = cells(before) - cells(sqlad.audit(files, accepted=accepted))
    assert sorted(f"Line {source}:{line}" for source, line, _ in gone.elements()) == sorted(places)
    assert not [cell for row in read(accepted) for cell in row.values() if cell.lstrip().startswith(tuple("=+-@"))]


def listed(arguments, path, keep):
    done = CliRunner().invoke(main, ["audit", *map(str, arguments), "--format", "csv"])
    header, *rows = done.stdout.split("\n")[:-1]
    path.write_text("\n".join([header, *rows[keep]]), "utf-8")
    return path


def test_a_row_of_the_commands_csv_accepts_its_one_finding(files, tmp_path):
    some, rest = (listed(files, tmp_path / f"{at}.csv", slice(at, None, 2)) for at in range(2))
    left = cells(sqlad.audit(files, accepted=some))
    assert sorted(place for *place, _ in left) == sorted([row["source"], int(row["line"])] for row in read(rest))
    done = CliRunner().invoke(main, ["audit", *files, "--accepted", str(some), "--accepted", str(rest)])
    assert (done.exit_code, "20 findings were accepted earlier" in done.stdout) == (0, True)


def test_such_a_row_follows_its_key_when_the_rows_move(orders_sql, tmp_path):
    connection, path = duckdb.connect().execute(orders_sql), tmp_path / "orders.csv"
    connection.execute(f"COPY orders TO '{path}'")
    accepted = listed([path], tmp_path / "fine.csv", slice(None))
    connection.execute(f"COPY (FROM orders ORDER BY id DESC) TO '{path}'")
    assert (len(read(accepted)), sqlad.audit(path, accepted=accepted).passed) == (3, True)


def test_a_problem_without_findings_is_accepted_alone(visit, orders_sql, tmp_path):
    connection = duckdb.connect().execute(f"{orders_sql}; INSERT INTO orders FROM orders WHERE id IN (100, 101)")
    table = connection.execute("UPDATE orders SET id = 200 WHERE id = 201").table("orders").to_arrow_table()
    before = sqlad.audit(table)
    page = visit(before)
    mark(page.locator("#problems > li", has_text="Rows are repeated"))
    after = sqlad.audit(table, accepted=saved(page, "accepted.csv", tmp_path))
    (gone,) = set(before.problems["reason"].to_pylist()) - set(after.problems["reason"].to_pylist())
    assert "2 rows" in gone


def test_a_large_report_keeps_every_problem_and_a_mark_is_for_all_its_findings(visit, orders_sql, tmp_path):
    connection = duckdb.connect().execute(orders_sql)
    model = sqlad.learn(connection.table("orders").to_arrow_table())
    spoiled = "SELECT * REPLACE (if(id % 12 IN (0, 4), 'DE', country) AS country) FROM orders"
    load = pa.table(connection.sql(spoiled))
    result = model.audit(load)
    html = render_page([each.report for each in result.tables.values()], most_bytes=150_000)
    assert 140_000 < len(html.encode()) <= 150_000
    (tmp_path / "small.html").write_text(html, "utf-8")
    page = visit(tmp_path / "small.html")
    assert page.locator("#problems > li").count() == len(result.problems["score"].drop_null())
    assert page.evaluate("problems.every((problem) => problem.findings.length > 0 || !problem.findingCount)")
    assert (
        f"leaves out {len(result.findings) - page.evaluate('findings.length')} findings"
        in page.locator(".note").inner_text()
    )
    mark(page.locator("#problems > li", has_text="DE → JP"))
    after = model.audit(load, accepted=saved(page, "accepted.csv", tmp_path)).findings.to_pylist()
    assert after == [
        each for each in result.findings.to_pylist() if (each["observed"], each["suggested"]) != ("DE", "JP")
    ]
