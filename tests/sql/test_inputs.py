"""Inputs that break other tools, each with its right answer. test_awkward.py has the names and types."""

import pytest

import sqlad

METHODS = ["adaptive", "paper"]
FOUND = "SELECT record.id, column_name, kind, observed, suggested FROM sqlad_explanations({}) ORDER BY 1, 2"


@pytest.mark.parametrize("method", METHODS)
def test_beside_identical_rows_the_real_outlier_ranks_first(rows, method):
    rows("""CREATE TABLE t AS SELECT id, 5.0 AS x, 5.0 AS y FROM range(300) r(id)
            UNION ALL SELECT id, 5 + (id * 37 % 101 - 50) / 50, 5 + (id * 53 % 103 - 51) / 50 FROM range(300, 600) r(id)
            UNION ALL VALUES (600, 5.01, 5.0), (601, 40, 45)""")
    scored = rows("SELECT id, dlof_is_outlier FROM dlof_scores(t, method := ?) ORDER BY dlof_score DESC", method)
    assert scored[0] == (601, True)
    assert (600, False) in scored
    assert rows("SELECT id FROM sqlad_anomalies(t)") == [(601,)]


@pytest.mark.parametrize("values", [[1.0, 1.0, 1.0, 1.0, 1.01, 1.01], [1.0] * 5 + [1.01], [1.0] * 6, [1.0]])
def test_a_few_rows_with_close_values_flag_nothing(rows, values):
    rows("CREATE TABLE t AS SELECT x, 'v' || x AS word FROM unnest(?) u(x)", values)
    rows("CALL sqlad_train(t); CALL laff_train(t, name := 'paper', rule := 'paper')")
    for method in METHODS:
        assert rows("SELECT dlof_is_outlier FROM dlof_scores(t, method := ?)", method) == [(False,)] * len(values)
    assert rows("SELECT laff_check(t, 't').is_anomaly FROM t") == [(False,)] * len(values)
    assert rows("FROM sqlad_explanations(t, model := 't')") == []


def test_rows_of_nulls_and_a_column_of_nulls_come_out_as_they_went_in(rows):
    rows("""CREATE TABLE t AS SELECT *, NULL::VARCHAR AS no_text, NULL::DOUBLE AS no_number, NULL::DATE AS no_day
            FROM (FROM orders WHERE id > 12 UNION ALL BY NAME SELECT NULL AS id FROM range(2));
            CALL sqlad_train(t)""")
    columns = "id, city, country, region, channel, size, weight, no_text, no_number, no_day"
    for function in ("dlof_scores", "sqlad_repaired"):
        assert rows(f"SELECT {columns} FROM {function}(t, model := 't') ORDER BY ALL") == rows("FROM t ORDER BY ALL")
    assert rows(f"SELECT {columns} FROM sqlad_anomalies(t, model := 't')") in ([], [(None,) * 10] * 2)
    assert rows("SELECT count(laff_check(t).score), count(dlof_check(t).is_outlier) FROM t") == [(2989, 2989)]
    unjudged = rows("SELECT column_name FROM sqlad_summary(t) WHERE reason LIKE '%no values%' ORDER BY 1")
    assert unjudged == [("no_day",), ("no_number",), ("no_text",)]


def test_null_the_empty_string_and_the_word_null_are_told_apart(rows):
    rows("""CREATE TABLE t AS
            SELECT id, city, region,
                   [NULL, '', 'NULL'][(id % 6 // 2 + if(id IN (0, 2, 4), 2, 0)) % 3 + 1] AS note
            FROM orders WHERE id <> 12""")
    found = [(row, column, observed, right) for row, column, _, observed, right in rows(FOUND.format("t"))]
    assert found == [(0, "note", "NULL", None), (2, "note", None, ""), (4, "note", "", "NULL")]


@pytest.mark.parametrize("column", ["city", "country", "region", "channel"])
@pytest.mark.parametrize("copies", [1, 500])
def test_an_unseen_category_does_not_get_its_neighbours_blamed(rows, column, copies):
    rows(f"""CALL sqlad_train(orders);
             CREATE TABLE later AS
             SELECT * REPLACE ('Zanzibar' AS {column}) FROM orders WHERE id > 12 LIMIT {copies}""")
    found = rows(FOUND.format("later, model := 'orders'"))
    assert {finding[1:4] for finding in found} == {(column, "unseen", "Zanzibar")}


def test_a_row_in_which_every_category_is_new_is_no_crash(rows):
    rows("""CALL sqlad_train(orders);
            CREATE TABLE later AS
            SELECT * REPLACE ('Lima' AS city, 'PE' AS country, 'LATAM' AS region, 'kiosk' AS channel)
            FROM orders WHERE id = 20""")
    assert {finding[3] for finding in rows(FOUND.format("later, model := 'orders'"))} <= {
        "Lima",
        "PE",
        "LATAM",
        "kiosk",
    }
    assert rows("SELECT laff_check(t).verdict FROM later t")[0][0] in ("anomaly", "inconclusive")


@pytest.mark.parametrize(
    "code",
    [
        "(k * 40 - 80)::SMALLINT",
        "9007199254740992 + k",
        "k = 0",
        "['a', 'b', 'c'][k + 1]::ENUM('c', 'b', 'a')",
        "md5(k::VARCHAR)::UUID",
        "(k * 1.25 - 2)::DECIMAL(6, 3)",
    ],
)
def test_codes_mean_the_same_after_the_file_is_reopened(path, code):
    checked = "SELECT id, laff_check(t), laff_predict(t, 'code') FROM coded t ORDER BY id"
    with sqlad.connect(path) as con:
        con.execute(f"""CREATE TABLE coded AS SELECT id, city, region, {code} AS code
                        FROM (SELECT *, if(id = 6, 1, id % 6 // 2) AS k FROM orders WHERE id <> 12);
                        CALL laff_train(coded)""")
        before = con.execute(checked).fetchall()
    with sqlad.connect(path, read_only=True) as con:
        assert con.execute(checked).fetchall() == before
        ((row, finding),) = [(row, *check["findings"]) for row, check, _ in before if check["is_anomaly"]]
        assert (row, finding["column_name"]) == (6, "code")
        is_right = "SELECT code = cast_to_type(?, code) FROM coded WHERE id = 0"
        assert con.execute(is_right, [finding["suggested"]]).fetchone() == (True,)


@pytest.mark.parametrize(
    "status",
    [
        "[0, 80, 100][id // 7 % 3 + 1]",
        "CASE WHEN id % 101 = 0 THEN 0 WHEN id % 53 = 0 THEN 80 ELSE 100 END",
        "CASE WHEN id % 101 = 0 THEN 0 WHEN id % 53 = 0 THEN 80 ELSE 100 END::DOUBLE",
        "CASE WHEN id % 301 = 0 THEN 500 WHEN id % 53 = 0 THEN 404 WHEN id % 11 = 0 THEN 301 ELSE 200 END",
    ],
)
def test_status_codes_are_categories_and_not_outliers(rows, status):
    rows(f"CREATE TABLE t AS SELECT *, {status} AS status FROM orders WHERE id > 12; CALL sqlad_train(t)")
    assert rows("SELECT role FROM sqlad.columns WHERE column_name = 'status'") == [("category",)]
    assert rows(FOUND.format("t, model := 't'")) == []


@pytest.mark.parametrize("count", [200, 200_000])
def test_an_error_is_found_in_a_table_of_any_size(rows, orders_sql, count):
    rows("DROP TABLE orders;" + orders_sql.replace("range(3000)", f"range({count})"))
    found = rows(FOUND.format("orders"))
    assert [finding[0] for finding in found] == [7, 11, 12]
    assert (found[0][1::3], found[2][1::3]) == (("country", "FR"), ("city", "Lyon"))
