"""A test of single values that remembers its answers, since Arrow compiles a pattern anew for every batch."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools
from sqlad.columns.batch import Batch
from sqlad.columns.column import Role
from sqlad.stats.hashing import KeyTable

_MOST_KNOWN, _FOR_EACH_ROW = 16_384, 2
"""In all, or for each row of a large batch. Then it starts again. More serve larger categories, and take longer
to copy when a value is new."""


class ValueTest:
    def __init__(self, test: Callable[[pa.StringArray], Bools]) -> None:
        self._test = test
        self._known = KeyTable(), np.empty(0, np.bool_)
        """Replaced as a whole and never changed, since threads share it."""

    def __call__(self, batch: Batch, column: int) -> Bools:
        """`test(batch.text(column))`."""
        if batch.columns[column].role in (Role.KEY, Role.TEXT):
            return self._test(batch.text(column))
        keys, (table, answers) = batch.keys(column), self._known
        if (numbers := table.find(keys)).min(initial=0) < 0:
            kept = table.size if table.size <= max(_MOST_KNOWN, _FOR_EACH_ROW * len(batch)) else 0
            table = KeyTable(table.held[:kept])
            numbers, firsts = table.add(keys)
            answers = np.append(answers[:kept], self._test(batch.text(column).take(firsts)))
            self._known = table, answers
        return answers.take(numbers)
