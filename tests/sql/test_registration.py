import gc
import subprocess
import sys
import weakref

import duckdb
import pytest

import sqlad

FLAGGED = "SELECT id FROM orders t WHERE laff_check(t).is_anomaly ORDER BY id"
WRONG = [(7,), (12,)]
STORED_MACROS = "SELECT count(*) FROM duckdb_functions() WHERE database_name = 'shop'"


def fetch(connection, sql):
    return connection.execute(sql).fetchall()


def test_registering_again_changes_nothing(con):
    con.execute("CALL laff_train('orders')")
    sqlad.register(con)
    sqlad.register(con.cursor())
    assert fetch(con, FLAGGED) == fetch(con.cursor(), FLAGGED) == WRONG


def test_rollback_does_not_undo_registering(orders_sql):
    with duckdb.connect() as con:
        con.execute(f"{orders_sql}; BEGIN")
        sqlad.register(con)
        con.execute("ROLLBACK; CALL laff_train('orders')")
        assert fetch(con, FLAGGED) == WRONG


def test_without_persist_only_training_writes(tmp_path, orders_sql):
    with sqlad.connect(tmp_path / "shop.duckdb", persist=False) as con:
        con.execute(orders_sql)
        assert fetch(con, "SELECT count(*) FROM sqlad_anomalies('orders')") == [(3,)]
        assert fetch(con, "FROM duckdb_schemas() WHERE schema_name = 'sqlad'") == []
        con.execute("BEGIN; CALL laff_train('orders')")
        assert fetch(con, FLAGGED) == WRONG
        assert fetch(con, STORED_MACROS) == [(0,)]


def test_a_read_only_database_is_checked_but_stores_nothing(path):
    with sqlad.connect(path) as con:
        con.execute("CALL laff_train('orders')")
    with sqlad.connect(path, read_only=True) as con:
        cursor = con.cursor()
        sqlad.register(cursor)
        assert fetch(con, FLAGGED) == fetch(cursor, FLAGGED) == WRONG
        with pytest.raises(duckdb.Error, match=r"read-only.*ATTACH"):
            con.execute("CALL laff_train('orders')")


def test_models_stay_in_the_first_database_after_use(con):
    con.execute("ATTACH ':memory:' AS other")
    cursor = con.cursor()
    cursor.execute("USE other")
    sqlad.register(cursor)
    cursor.execute("CREATE TABLE orders AS FROM memory.orders; CALL laff_train('orders')")
    assert fetch(cursor, FLAGGED) == WRONG
    assert fetch(con, "SELECT name FROM memory.sqlad.models") == [("orders",)]


def test_registering_again_moves_on_from_a_detached_database(path, orders_sql):
    with duckdb.connect() as con:
        con.execute(f"ATTACH '{path}'; USE shop")
        sqlad.register(con)
        con.execute(f"CALL laff_train('orders'); USE memory; DETACH shop; {orders_sql}")
        with pytest.raises(duckdb.Error, match=r"sqlad\.register"):
            con.execute("CALL laff_train('orders')")
        sqlad.register(con)
        assert fetch(con, "SELECT version FROM laff_train('orders')") == [(1,)]


@pytest.mark.parametrize("read_only", [False, True])
def test_macros_in_a_file_are_not_trusted(path, read_only):
    with sqlad.connect(path) as con:
        con.execute("CALL laff_train('orders')")
    with duckdb.connect(path) as con:
        for name in ("laff_check", "_sqlad_laff_check", "_sqlad_resolve", "_sqlad_instance"):
            con.execute(f"CREATE OR REPLACE MACRO {name}(a, b := 0) AS error('from the file')")
    with sqlad.connect(path, read_only=read_only) as con:
        assert fetch(con, FLAGGED) == WRONG


def test_a_view_in_place_of_the_catalog_is_never_read(path):
    with duckdb.connect(path) as con:
        con.execute("DROP TABLE sqlad.models; CREATE VIEW sqlad.models AS SELECT error('from the file') AS name")
    with sqlad.connect(path, read_only=True) as con, pytest.raises(duckdb.Error, match="not a table that sqlad made"):
        fetch(con, FLAGGED)


def test_unregister_removes_the_macros_and_keeps_the_models(path):
    with sqlad.connect(path) as con:
        con.execute("CREATE MACRO laff_mine() AS 1; CALL laff_train('orders')")
        sqlad.unregister(con)
        with pytest.raises(duckdb.CatalogException):
            fetch(con, FLAGGED)
        assert fetch(con, STORED_MACROS) == [(1,)]
        sqlad.register(con)
        assert fetch(con, FLAGGED) == WRONG
    with duckdb.connect(path) as con:
        sqlad.unregister(con)
        assert fetch(con, STORED_MACROS) == [(1,)]


def test_a_dropped_connection_is_not_kept_alive(path):
    con = sqlad.connect(path)
    con.execute("CALL laff_train('orders')")
    alive = weakref.ref(con)
    del con
    gc.collect()
    assert alive() is None
    opened = subprocess.run([sys.executable, "-c", f"import duckdb; duckdb.connect({path!r})"], capture_output=True)
    assert (opened.returncode, opened.stderr) == (0, b"")


def test_a_connection_that_was_never_registered_is_told_to(path):
    with duckdb.connect(path) as plain:
        with sqlad.connect(path) as con:
            con.execute("CALL laff_train('orders')")
        with pytest.raises(duckdb.Error, match=r"sqlad\.register"):
            fetch(plain, FLAGGED)
        sqlad.register(plain)
        assert fetch(plain, FLAGGED) == WRONG


def test_exit_with_an_open_connection_is_silent():
    program = "import sqlad; con = sqlad.connect(); con.execute('FROM sqlad_functions()')"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
