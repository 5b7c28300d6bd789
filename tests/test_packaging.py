import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(module.parent.relative_to(ROOT).parts) for module in (ROOT / "sqlad").rglob("*.py")}
    assert set(listed) == found | {"sqlad.sql"}


def test_the_command_line_starts_without_the_heavy_libraries():
    program = "import sys, sqlad.cli; print(sorted({'duckdb', 'numba', 'numpy', 'pyarrow'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
