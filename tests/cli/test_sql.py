import os
import pty
import select
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from sqlad.cli import main


def sql(*arguments, stdin=None):
    return CliRunner().invoke(main, ["sql", *map(str, arguments)], input=stdin)


def test_a_model_is_trained_in_one_run_and_used_in_the_next(path):
    assert sql(path, "-c", "CALL laff_train('orders')").exit_code == 0
    done = sql(path, "--read-only", "-c", "SELECT id, city FROM orders t WHERE laff_check(t).is_anomaly")
    assert (done.exit_code, done.stdout) == (0, "id  city\n--  -----\n7   Paris\n12  Lyno\n\n")


def test_statements_come_from_a_file_or_standard_input(tmp_path):
    script = "CREATE TABLE t AS SELECT {'a': [1]} AS x, NULL AS y; -- a comment; no statement\nFROM t"
    (tmp_path / "script.sql").write_text(script, "utf-8-sig")
    assert sql("-f", tmp_path / "script.sql").stdout == sql(stdin=script).stdout
    assert "{'a': [1]}  NULL" in sql(stdin=script).stdout


def test_every_row_is_printed():
    assert sql("-c", "FROM range(2500)").stdout.split()[2:] == [str(n) for n in range(2500)]


@pytest.mark.parametrize("statement", ['SELECT {} AS "\x1b[2J"', "SELECT error({})", "EXPLAIN SELECT {}"])
def test_values_stay_text(statement):
    done = sql("-c", statement.format("'\x1b]0;x\x07\x9b1m\u202e[bold]'"))
    assert "]0;x" in done.output
    assert not set(done.output) & set("\x1b\x07\x9b\u202e")


def test_the_first_error_stops_the_script():
    done = sql("-c", "SELECT 'before'; SELECT laff_check({'a': 1}); SELECT 'after'")
    assert done.exit_code == 2
    assert "before" in done.stdout
    assert "after" not in done.stdout
    assert done.stderr == "Error: There is no LAFF model yet; train one with laff_train or sqlad_train.\n"


@pytest.mark.parametrize("name", ["notes.duckdb", "script.sql"])
def test_a_file_that_is_no_database_is_refused_and_kept(tmp_path, name):
    (tmp_path / name).write_text("SELECT 1")
    assert sql(tmp_path / name, "-c", "SELECT 1").exit_code == 2
    assert (tmp_path / name).read_text() == "SELECT 1"


def test_ctrl_c_stops_a_query_without_a_traceback():
    script = "SELECT 1; CREATE VIEW v AS SELECT n % 7 AS code FROM range(1_000_000_000_000) r(n); CALL laff_train(v)"
    command = [sys.executable, "-m", "sqlad.cli", "sql", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as shell:
        try:
            shell.stdout.readline()
            time.sleep(0.2)
            shell.send_signal(signal.SIGINT)
            assert shell.communicate(timeout=60)[1].strip() == "Aborted!"
        finally:
            shell.kill()


def test_the_prompt_survives_an_error_and_keeps_a_history(tmp_path):
    ours, theirs = pty.openpty()
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path), "PROMPT_TOOLKIT_NO_CPR": "1"}

    def expect(text):
        seen = b""
        while text not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 1)

    command = [sys.executable, "-m", "sqlad.cli", "sql"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as shell:
        try:
            for awaited, typed in [
                (b"sqlad>", b"FROM nowhere;\r"),
                (b"does not exist", b""),
                (b"sqlad>", b"SELECT ';' ||\r"),
                (b"...>", b"6 * 7;\r"),
                (b";42", b""),
                (b"sqlad>", b"\x04"),
            ]:
                expect(awaited)
                os.write(ours, typed)
            assert shell.wait(60) == 0
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)
    assert "FROM nowhere;" in next(tmp_path.rglob("history")).read_text()
