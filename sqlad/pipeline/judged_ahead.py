"""Judge a large table in a pass of its own, before the pass that returns its rows.

DuckDB wants each 2,048 rows answered at once. So few rows cost twice as much each as many do, and threads mostly wait
for the GIL. The first pass joins the batches, and keeps each one's findings under a digest of its cells. A batch that
comes again is looked up. Any other is judged then, so a view that gives other rows on each read is still judged right.
"""

from hashlib import sha1
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from sqlad.arrays import Floats, Ints
from sqlad.findings.finding import Finding, Findings
from sqlad.pipeline.auditor import Auditor
from sqlad.pipeline.passes import ROWS_WORTH_THREADS, Scan, Work

_MOST_KEPT = 100_000
"""The findings and batches that a thread keeps. The rest are judged later. More take more memory."""


class _Kept(NamedTuple):
    rows: Ints
    row_scores: Floats
    found: list[Finding]


class JudgedAhead:
    """An auditor's `find`, in which a row without a finding may have the score 0."""

    def __init__(self, auditor: Auditor) -> None:
        self._auditor, self._room = auditor, _MOST_KEPT
        self._kept: dict[bytes, _Kept] = {}

    def find(self, rows: pa.RecordBatch) -> Findings:
        if not self._kept or not (kept := self._kept.get(_digest(rows))):
            return self._auditor.find(rows)
        scores = np.zeros(len(rows))
        scores[kept.rows] = kept.row_scores
        return Findings(scores, kept.rows, kept.found)

    def add(self, table: pa.Table) -> None:
        if self._room <= 0:
            return
        batches = table.to_batches()
        findings, start = self._auditor.find(pa.concat_batches(batches)), 0
        for batch in batches:
            own = slice(*findings.rows.searchsorted([start, start + len(batch)]))
            rows = findings.rows[own]
            self._kept[_digest(batch)] = _Kept(rows - start, findings.row_scores[rows], list(findings.found[own]))
            start += len(batch)
        self._room -= len(batches) + len(findings.found)

    def merge(self, other: Self) -> None:
        self._kept |= other._kept


def judge_ahead(auditor: Auditor, may_read: bool) -> Work[JudgedAhead]:
    """Only if the source is read several times anyway, and is likely to be large."""
    if not may_read or all(model.training_rows < ROWS_WORTH_THREADS for model in auditor.models.values()):
        return JudgedAhead(auditor)
    judged: JudgedAhead = yield Scan(lambda: JudgedAhead(auditor), as_read=True)
    return judged


def _digest(rows: pa.RecordBatch) -> bytes:
    # What lies under a NULL differs between reads, and `take` leaves it behind.
    arrays = [array.take(np.arange(len(rows))) if array.null_count else array for array in rows.columns]
    return sha1(pa.RecordBatch.from_arrays(arrays, schema=rows.schema).serialize(), usedforsecurity=False).digest()
