import csv
import io
import json
from datetime import date, timedelta

import pytest
from click.testing import CliRunner

from sqlad.cli import main

PLACES = [("Lyon", "FR", "69001"), ("Nice", "FR", "06000"), ("Köln", "DE", "50667"), ("Dresden", "DE", "01067")]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def audit(folder):
    return lambda *arguments: CliRunner().invoke(main, ["audit", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def findings(audit):
    def run(*arguments):
        done = audit(*arguments, "--format", "json")
        assert done.exit_code in (0, 1), done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def refusal(audit):
    def run(*arguments):
        done = audit(*arguments)
        assert (done.exit_code, done.stdout) == (2, "")
        assert "Traceback" not in done.stderr
        return done.stderr

    return run


@pytest.fixture
def clean():
    """The rows of a table, of which the one with id n is on line n + 1."""

    def row(n):
        (city, country, zip_code), day = PLACES[n % 4], date(2025, 1, 1) + timedelta(n * 7 % 300)
        return {
            "id": n,
            "city": city,
            "country": country,
            "zip": zip_code,
            "price": 900 + n * 7919 % 40_001 / 100,
            "ordered": day,
            "shipped": day + timedelta(1 + n % 3),
            "note": f"Private remark {n}, which goes on for long enough to be taken for the free text that it is.",
        }

    return [row(n) for n in range(1, 601)]


@pytest.fixture
def dirty(clean):
    """Row 12 has a typo, row 300 a wild price, and row 500 ships before it is ordered."""
    rows = [dict(row) for row in clean]
    rows[11]["city"], rows[299]["price"] = "Lyno", 98765.5
    rows[499]["shipped"] = rows[499]["ordered"] - timedelta(30)
    return rows


@pytest.fixture
def save(folder):
    def write(rows, name="t.csv", spell=str, edit=str, encoding="utf-8", **dialect):
        """`spell` gives the text of a value, and `edit` changes that of the whole file."""
        text = io.StringIO()
        writer = csv.writer(text, **{"lineterminator": "\n"} | dialect)
        writer.writerows([rows[0], *(["" if each is None else spell(each) for each in row.values()] for row in rows)])
        (folder / name).write_bytes(edit(text.getvalue()).encode(encoding))
        return name

    return write
