"""The cells of docs/notebooks.md, in a real IPython."""

import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[1] / "docs/notebooks.md"
RUN_CELLS = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
for cell in json.load(sys.stdin):
    InteractiveShell.instance().run_cell(cell).raise_error()
"""
LAST_CELL = """
assert findings[["observed", "suggested"]].values.tolist() == [["Lyno", "Lyon"]]
assert repaired.city.tolist() == ["Lyon", "Bonn", "Osaka"] * 1000
assert anomalies["order_id"].to_list() == [3001]
assert [tuple(row) for row in summary] == [("city", "Lyno", "Lyon", 1)]
assert "sqlad_drift" in set(functions.function_name)
"""


@pytest.mark.slow
@pytest.mark.skipif(not (find_spec("IPython") and find_spec("polars")), reason="the extra test-slow is not installed")
def test_the_recipes_give_the_planted_errors(tmp_path):
    cells = json.dumps([*re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL), LAST_CELL])
    # In another folder, because JupySQL's package is called `sql`, as this project's folder of SQL is.
    quiet = {"HOME": str(tmp_path), "PLOOMBER_STATS_ENABLED": "false", "PLOOMBER_VERSION_CHECK_DISABLED": "1"}
    command = [sys.executable, "-c", RUN_CELLS]
    done = subprocess.run(command, input=cells, cwd=tmp_path, env=os.environ | quiet, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
