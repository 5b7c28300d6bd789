"""A dbt project on table.parquet, for scaling.py. Each task is a whole dbt command, as a user would run it."""

import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path

DBT_TASKS = {
    "not_null (dbt's own)": ["test", "--select", "floor"],
    "retrain": ["run-operation", "sqlad.retrain", "--args", "{model: checked, name: timed}"],
    "no_anomalies": ["test", "--select", "learning"],
    "no_anomalies, model": ["test", "--select", "stored"],
    "no_drift, model": ["test", "--select", "drift"],
    "explanations": ["run", "--select", "explained"],
}
_FILES = {
    "dbt_project.yml": "{name: timed, profile: timed, flags: {send_anonymous_usage_stats: false}}",
    "profiles.yml": "timed: {outputs: {default: {type: duckdb, path: timed.duckdb, plugins: [{module: sqlad.dbt}]}}}",
    "packages.yml": f"packages: [{{local: '{files('sqlad.sql') / 'dbt'}'}}]",
    "models/checked.sql": "select * from 'table.parquet'",
    "models/history.sql": """{{ config(post_hook="{{ sqlad.train(name='model') }}") }}
        select * from 'history.parquet'""",
    "models/explained.sql": "{{ config(materialized='table') }} {{ sqlad.explanations(ref('checked')) }}",
    # As warnings, so that a command fails only if something is broken.
    "models/schema.yml": """
        models:
          - name: checked
            data_tests:
              - not_null: {name: floor, column_name: item_0}
              - sqlad.no_anomalies: {name: learning, config: {severity: warn}}
              - sqlad.no_anomalies: {name: stored, arguments: {stored_model: model}, config: {severity: warn}}
              - sqlad.no_drift: {name: drift, arguments: {stored_model: model}, config: {severity: warn}}
        """,
}


def _dbt(arguments: list[str], cap: float | None = None) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "dbt.cli.main", *arguments], capture_output=True, text=True, timeout=cap
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def set_up() -> None:
    """In the current folder."""
    Path("models").mkdir()
    for name, text in _FILES.items():
        Path(name).write_text(text)
    _dbt(["deps"])


def load() -> None:
    """Make the view of table.parquet, and store a model of history.parquet."""
    _dbt(["run", "--select", "checked", "history"])


def measure(task: str, cap: float) -> float | str:
    started = time.perf_counter()
    try:
        _dbt(DBT_TASKS[task], cap)
    except subprocess.TimeoutExpired:
        return f"over {cap:g}"
    return time.perf_counter() - started
