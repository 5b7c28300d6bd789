import threading
from itertools import count

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from sqlad.errors import SqladError
from sqlad.pipeline import learning
from sqlad.pipeline.passes import Tallies
from sqlad.threads import Step, checkpoint, parallel_map, shares_of


def run(work, threads):
    step = Step(work, threads)
    assert step.wait(30)
    return step.outcome.result()


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_calls_keep_their_order_and_do_not_wait_for_each_other(threads):
    table = run(
        lambda: parallel_map(lambda row: parallel_map(lambda column: (row, column), range(7)), range(9)), threads
    )
    assert table == [[(row, column) for column in range(7)] for row in range(9)]
    parts = run(lambda: shares_of(100, 30), threads)
    assert len(parts) == min(threads, 3)
    assert [item for part in parts for item in range(100)[part]] == list(range(100))


def test_items_run_side_by_side_and_any_failure_reaches_the_caller():
    both_started = threading.Barrier(2, timeout=30)
    assert sorted(run(lambda: parallel_map(lambda _: both_started.wait(), range(2)), 2)) == [0, 1]
    for failing in (0, 1):
        with pytest.raises(ZeroDivisionError):
            run(lambda at=failing: parallel_map(lambda item: both_started.wait() / (item - at), range(2)), 2)


def test_a_step_pauses_while_nobody_waits_and_ends_when_it_is_abandoned():
    passed = []
    step = Step(lambda: (checkpoint(), passed.append(True), [checkpoint() for _ in count()]), 1)
    with pytest.raises(TimeoutError):
        step.outcome.result(0.05)
    assert not passed
    while not passed:
        assert not step.wait(0.01)
    step.abandon()
    with pytest.raises(SqladError, match="given up"):
        step.outcome.result(30)


@pytest.mark.parametrize("long_step", ["_plan", "profile_columns"])
def test_an_interrupt_stops_a_step_that_would_never_end(con, rows, monkeypatch, long_step):
    def endless(*_):
        con.interrupt()
        while True:
            checkpoint()

    with monkeypatch.context() as patch:
        patch.setattr(learning, long_step, endless)
        with pytest.raises(duckdb.InterruptException):
            rows("CALL sqlad_train('orders')")
    assert rows("CALL sqlad_train('orders')")[0][:2] == ("orders", 1)


def test_a_model_is_the_same_on_any_number_of_threads(rows):
    rows("CREATE TABLE large AS SELECT orders.* FROM orders, range(5)")
    for threads in (1, 4):
        rows(f"SET threads = {threads}; CALL sqlad_train('large')")
    assert rows("SELECT count(*), count(DISTINCT data) FROM sqlad.models") == [(2, 1)]


@pytest.mark.parametrize("batches", [1, 20, 300])
def test_tallies_get_every_row_once_and_share_a_table_of_one_row_group(batches):
    tallies = Tallies(Gathered)
    for first in range(0, batches * 2_048, 2_048):
        tallies.add(pa.record_batch({"n": np.arange(first, first + 2_048)}))
    step = Step(tallies.total, 2)
    step.wait(None)
    shares = step.outcome.result()
    assert sorted(np.concatenate(shares)) == list(range(batches * 2_048))
    assert len(shares) == {1: 1, 20: 2, 300: 10}[batches]


class Gathered(list):
    def add(self, rows):
        self.append(rows["n"].to_numpy())

    def merge(self, other):
        self.extend(other)
