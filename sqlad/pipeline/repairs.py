"""The suggestions that are sure enough to apply."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from sqlad.arrays import list_offsets
from sqlad.columns.batch import Batch
from sqlad.columns.values import can_hold
from sqlad.errors import InputError, ModelError
from sqlad.findings.detector import Method
from sqlad.findings.finding import Findings, Kind
from sqlad.pipeline.auditor import Auditor
from sqlad.pipeline.gaps import fills

REPAIRS = pa.map_(pa.string(), pa.string())
CHANGE = pa.struct([
    ("column_name", pa.string()),
    ("old_value", pa.string()),
    ("new_value", pa.string()),
    ("confidence", pa.float64()),
    ("reason", pa.string()),
])  # fmt: skip


class Change(NamedTuple):
    row: int
    column_name: str
    """As the rows spell it."""
    old_value: str | None
    new_value: str
    confidence: float
    reason: str


@dataclass(frozen=True)
class RepairOptions:
    min_confidence: float = 0.99
    fill_gaps: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise InputError(f"min_confidence is {self.min_confidence:g}; choose a chance from 0 to 1, such as 0.99.")


class Repairer:
    def __init__(self, auditor: Auditor, options: RepairOptions) -> None:
        for method, model in auditor.models.items():
            by_paper = {
                Method.LAFF: model.laff and model.laff.rule == "paper",
                Method.DLOF: model.dlof and model.dlof.options.method == "paper",
            }
            if by_paper.get(method):
                raise ModelError("A 'paper' model gives no confidence to repair by; train with the defaults.")
        auditor.require_columns()
        self.auditor = auditor
        self.options = options

    def changes(self, rows: pa.RecordBatch, findings: Findings | None = None) -> list[Change]:
        """In the order of the rows. A caller that has the auditor's findings for them can pass those."""
        fields = {name.lower(): name for name in rows.schema.names}
        named = (
            change._replace(column_name=fields[change.column_name.lower()])
            for change in self._suggested(rows, findings or self.auditor.find(rows))
            if change.confidence >= self.options.min_confidence and change.new_value != change.old_value
        )
        kept = (change for change in named if can_hold(rows[change.column_name], change.new_value))
        return sorted(kept, key=lambda change: change[:2])

    def listed(self, rows: pa.RecordBatch, findings: Findings | None = None) -> pa.ListArray:
        """For each row, a list of `CHANGE`."""
        changes = self.changes(rows, findings)
        offsets = list_offsets([change.row for change in changes], len(rows))
        return pa.ListArray.from_arrays(offsets, pa.array([change[1:] for change in changes], CHANGE))

    def _suggested(self, rows: pa.RecordBatch, findings: Findings) -> Iterator[Change]:
        for row, found in zip(findings.rows.tolist(), findings.found, strict=True):
            wanted = self.options.fill_gaps or (found.observed is not None and found.kind is not Kind.MISSING)
            if wanted and found.suggested is not None:
                yield Change(row, found.column_name, found.observed, found.suggested, found.confidence, found.reason)
        if self.options.fill_gaps:
            are_left = self.auditor.rows_of(self.auditor.incidents, Batch(rows, self.auditor.columns))
            for fill in (fill for fill in fills(self.auditor, rows, findings) if not are_left[fill.row]):
                yield Change(fill.row, fill.column_name, None, fill.value, fill.confidence, fill.reason)


def as_repairs(listed: pa.ListArray) -> pa.MapArray:
    """For each row's `CHANGE`s, the new values as text by the name of their field."""
    return pa.MapArray.from_arrays(listed.offsets, *map(listed.values.field, ("column_name", "new_value")))
