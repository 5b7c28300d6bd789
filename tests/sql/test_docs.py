import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["sql.md", "models.md", "monitoring.md", "rules.md"])
def test_the_examples_run(rows, page):
    examples = re.findall(r"```sql\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        rows(example)


def test_every_function_and_parameter_is_documented(rows):
    words = set(re.findall(r"\w+", (DOCS / "sql.md").read_text("utf-8")))
    for name, parameters in rows("SELECT function_name, parameters FROM sqlad_functions()"):
        assert {name, *parameters} <= words
