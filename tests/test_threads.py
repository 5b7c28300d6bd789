import threading

import pytest

from sqlad.errors import SqladError
from sqlad.threads import each, shares_of, stopping, using_threads


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_calls_keep_their_order_and_do_not_wait_for_each_other(threads):
    with using_threads(threads):
        table = each(lambda row: each(lambda column: (row, column), range(7)), range(9))
        parts = shares_of(100, 30)
    assert table == [[(row, column) for column in range(7)] for row in range(9)]
    assert len(parts) == min(threads, 3)
    assert [item for part in parts for item in range(100)[part]] == list(range(100))


def test_items_run_side_by_side():
    both_started = threading.Barrier(2, timeout=30)
    with using_threads(2):
        assert sorted(each(lambda _: both_started.wait(), range(2))) == [0, 1]


def test_a_helpers_failure_reaches_the_caller():
    both_started, caller = threading.Barrier(2, timeout=30), threading.current_thread()

    def fail_in_the_helper(_):
        both_started.wait()
        return 1 / (threading.current_thread() is caller)

    with using_threads(2), pytest.raises(ZeroDivisionError):
        each(fail_in_the_helper, range(2))


def test_a_stopped_training_stores_nothing_and_the_next_one_runs(rows):
    with stopping(), pytest.raises(Exception, match="Interrupted"):
        rows("CALL sqlad_train('orders')")
    assert rows("CALL sqlad_train('orders')")[0][:2] == ("orders", 1)
    with stopping(), using_threads(2), pytest.raises(SqladError):
        each(str, range(5))


def test_a_model_is_the_same_on_any_number_of_threads(rows):
    rows("CREATE TABLE large AS SELECT orders.* FROM orders, range(5)")
    for threads in (1, 4):
        rows(f"SET threads = {threads}; CALL sqlad_train('large')")
    assert rows("SELECT count(*), count(DISTINCT data) FROM sqlad.models") == [(2, 1)]
