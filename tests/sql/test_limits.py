"""Past a limit sqlad refuses, and below it the job fits in memory. Each case runs in a process with a cap on memory."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

resource = pytest.importorskip("resource")

MEMORY = 2 * 2**30
# The cap counts what is reserved, and by default Arrow and OpenBLAS reserve far more than they use.
SCRIPT = f"""
import os, resource, sys
os.environ.update(ARROW_DEFAULT_MEMORY_POOL="system", OPENBLAS_NUM_THREADS="1")
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY}, {MEMORY}))
import duckdb, sqlad
con = sqlad.connect(config={{"threads": 2}})
con.execute("SET enable_progress_bar = false")
try:
    print(con.execute(sys.stdin.read()).fetchall())
except duckdb.InvalidInputException as error:
    print(error, con.execute("SELECT count(*) FROM sqlad.models").fetchall())
"""
TRAIN_AND_CHECK = """; CALL sqlad_train(t);
SELECT record.id, column_name FROM sqlad_explanations(t, model := 't') ORDER BY 1"""


def capped(sql):
    done = subprocess.run([sys.executable, "-c", SCRIPT], input=sql, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def wide(count, rows, value):
    columns = ", ".join(f"{value.format(n=number)} AS c{number}" for number in range(count))
    return f"SELECT id, {columns} FROM range({rows}) r(id)"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (wide(2000, 10**12, "id + {n}"), "2,001 columns and the limit is 2,000"),
        (
            "SELECT 'v' || if(id % 2 = 0, id, id % 10) AS a, 'k' || id % 4 AS b FROM range(10_000_000) r(id)",
            "'a' has more than 1,000,000 distinct values",
        ),
        (
            "SELECT if(id = 5, repeat('x', 17_000_000), 'v' || id % 4) AS a FROM range(1000) r(id)",
            "'a' has a value of over 16 MB",
        ),
    ],
    ids=["columns", "distinct values", "value length"],
)
def test_past_a_limit_training_is_refused_and_stores_nothing(source, message):
    said = capped(f"CREATE VIEW t AS {source}; CALL sqlad_train(t)")
    assert message in said
    assert said.endswith(". [(0,)]")


def test_a_value_past_the_limit_is_refused_by_a_stored_model_unless_its_column_is_not_read(rows):
    rows("CALL sqlad_train(orders, exclude := ['channel'])")
    huge = "SELECT laff_check(t).verdict FROM (SELECT * REPLACE (repeat('x', 17_000_000) AS {}) FROM orders LIMIT 1) t"
    assert rows(huge.format("channel")) == [("normal",)]
    with pytest.raises(Exception, match="'city' has a value of over 16 MB"):
        rows(huge.format("city"))


def test_megabyte_values_are_passed_over_as_documents_and_found_as_strays():
    table = """CREATE TABLE t AS
               SELECT id, 'city ' || id % 6 AS city, if(id = 7, repeat('ab ', 1_000_000), 'land ' || id % 3) AS land,
                      if(id < 100, repeat(md5(id::VARCHAR), 32_768), NULL) AS document
               FROM range(3000) r(id)"""
    assert capped(table + TRAIN_AND_CHECK) == "[(7, 'land')]"


def test_a_column_that_depends_on_five_others_of_twenty_values_each():
    """Its dense table would have 64 million cells."""
    parents = wide(5, 200_000, "'v' || hash(id * 5 + {n}) % 20")
    table = f"CREATE TABLE t AS SELECT *, 'y' || hash(c0, c1, c2, c3, c4) % 20 AS y FROM ({parents})"
    assert capped(table + TRAIN_AND_CHECK) == "[]"


def test_a_hundred_mutually_dependent_columns():
    table = wide(100, 3000, "'v' || (id + {n} + (id = 7 AND {n} = 42)::INT) % 8")
    assert capped(f"CREATE TABLE t AS {table}" + TRAIN_AND_CHECK) == "[(7, 'c42')]"


@pytest.mark.parametrize("value", ["'v' || hash(id * 1000 + {n}) % 5", "hash(id * 1000 + {n}) % 100_000 / 100"])
def test_a_thousand_columns(value):
    assert capped(f"CREATE TABLE t AS {wide(1000, 2000, value)}" + TRAIN_AND_CHECK) == "[]"
