import gc
import runpy
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

import sqlad
from sqlad.duckdb import models
from sqlad.duckdb.jobs import Job
from sqlad.pipeline.model import Model

pytestmark = pytest.mark.slow

FLAGGED = "SELECT id FROM orders t WHERE laff_check(t).is_anomaly ORDER BY id"


def alive(kind):
    gc.collect()
    return sum(type(held) is kind for held in gc.get_objects())


def test_a_killed_training_leaves_each_version_whole_or_absent():
    faults = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "faults.py"))
    assert faults["run"](kills=2) >= 2


def test_eight_threads_train_one_name_while_others_check_and_delete(path):
    with sqlad.connect(path) as con, ThreadPoolExecutor(11) as pool:
        con.execute("DELETE FROM orders WHERE id >= 900; CALL laff_train('orders')")
        done = threading.Event()

        def repeat(sql, times):
            with con.cursor() as cursor:
                return [cursor.execute(sql).fetchall() for _ in times]

        def until_done():
            yield
            while not done.wait(0.005):
                yield

        prune = "DELETE FROM sqlad.models WHERE version < (SELECT max(version) FROM sqlad.models) RETURNING version"
        others = [pool.submit(repeat, sql, until_done()) for sql in (FLAGGED, FLAGGED, prune)]
        trainers = [pool.submit(repeat, "SELECT version FROM laff_train('orders')", range(3)) for _ in range(8)]
        try:
            versions = [version for trainer in trainers for ((version,),) in trainer.result(120)]
        finally:
            done.set()
        first, second, deleted = (other.result(120) for other in others)
        assert sorted(versions) == list(range(2, 26))
        assert all(flagged == [(7,), (12,)] for flagged in first + second)
        left = con.execute("SELECT version FROM sqlad.models").fetchall()
        assert sorted(version for rows in [*deleted, left] for (version,) in rows) == list(range(1, 26))


def test_registered_cursors_close_while_other_queries_read_the_catalog(con, rows):
    rows("DELETE FROM orders WHERE id >= 900; CALL laff_train('orders')")

    def check(_):
        with con.cursor() as cursor:
            sqlad.register(cursor, persist=False)
            return [cursor.execute(FLAGGED).fetchall() for _ in range(3)]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(check, range(30))) == [[[(7,), (12,)]] * 3] * 30


def test_a_transaction_keeps_its_version_while_another_trains(con, rows):
    rows("CALL laff_train('orders'); BEGIN")
    assert rows(FLAGGED) == [(7,), (12,)]
    con.cursor().execute("CALL laff_train('orders', targets := ['channel'])").fetchall()
    assert rows(FLAGGED) == [(7,), (12,)]
    assert rows(f"COMMIT; {FLAGGED}") == []


def test_failed_abandoned_and_interrupted_queries_leak_no_job(con, rows):
    before = alive(Job)
    rows("CREATE VIEW failing AS SELECT *, if(id = 2999, error('broken source'), 1) AS n FROM orders")
    rows("CREATE VIEW endless AS SELECT n % 7 AS code FROM range(1_000_000_000_000) r(n)")
    for _ in range(3):
        with con.cursor() as cursor, pytest.raises(duckdb.Error, match="broken source"):
            cursor.execute("CALL laff_train(failing)")
        with con.cursor() as cursor:
            cursor.execute("FROM dlof_scores(orders)").fetchone()
    with con.cursor() as cursor:
        threading.Timer(0.3, cursor.interrupt).start()
        with pytest.raises(duckdb.InterruptException):
            cursor.execute("CALL laff_train(endless)")
    assert rows("SELECT version FROM laff_train(orders)") == [(1,)]
    assert alive(Job) <= before


def test_a_query_that_is_being_read_keeps_its_job(con, rows):
    rows("CREATE TABLE many AS SELECT size, weight FROM orders, range(40)")
    with con.cursor() as reader:
        reader.execute("SET streaming_buffer_size = '1KB'; SELECT dlof_score FROM dlof_scores(many)").fetchone()
        rows("CALL laff_train(orders)")
        assert len(reader.fetchall()) == 3000 * 40 - 1


def test_the_cache_of_models_is_bounded(monkeypatch, orders_sql):
    monkeypatch.setattr(models, "CACHE_MODELS", 2)
    before = alive(Model)
    con = sqlad.connect()
    con.execute(orders_sql)
    for _ in range(4):
        assert con.execute(f"CALL laff_train(orders); {FLAGGED}").fetchall() == [(7,), (12,)]
    assert alive(Model) <= before + 2
    assert con.execute(FLAGGED.replace("(t)", "(t, 'orders@1')")).fetchall() == [(7,), (12,)]
    del con
    assert alive(Model) <= before
