"""The suggestions that are sure enough to apply."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sqlad import laff
from sqlad.arrays import list_offsets
from sqlad.audit.auditor import Auditor
from sqlad.audit.model import Method
from sqlad.columns.batch import Batch
from sqlad.columns.values import to_bools
from sqlad.errors import InputError, ModelError
from sqlad.findings.finding import Findings, Kind

REPAIRS = pa.map_(pa.string(), pa.string())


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
        self.auditor = auditor
        self.options = options

    def repairs(self, rows: pa.RecordBatch) -> pa.MapArray:
        """For each row, new values as text by the name of their field."""
        findings = self.auditor.find(rows)
        cells = dict(self._fills(rows, findings)) if self.options.fill_gaps else {}
        cells.update(self._corrections(findings))
        fields = {name.lower(): name for name in rows.schema.names}
        changed = sorted(cells)
        offsets = list_offsets([row for row, _ in changed], len(rows))
        names = pa.array([fields[name] for _, name in changed], pa.string())
        return pa.MapArray.from_arrays(offsets, names, pa.array([cells[cell] for cell in changed], pa.string()))

    def _corrections(self, findings: Findings) -> Iterator[tuple[tuple[int, str], str]]:
        for row, finding in zip(findings.rows.tolist(), findings.found, strict=True):
            wanted = self.options.fill_gaps or (finding.observed is not None and finding.kind is not Kind.MISSING)
            if wanted and finding.suggested is not None and finding.confidence >= self.options.min_confidence:
                yield (row, finding.column_name.lower()), finding.suggested

    def _fills(self, rows: pa.RecordBatch, findings: Findings) -> Iterator[tuple[tuple[int, str], str]]:
        """Gaps that are too common to be findings. No guess rests on a row with a finding, or on a hidden column."""
        model = self.auditor.models.get(Method.LAFF)
        if not model or not model.laff:
            return
        shown = [at for at, name in enumerate(rows.schema.names) if name.lower() not in self.auditor.hidden]
        batch = Batch(rows.select(shown), model.columns)
        for column in filter(batch.has, model.laff.judges):
            name = model.columns[column].name
            gaps = np.setdiff1d(np.flatnonzero(to_bools(batch.array(column).is_null())), findings.rows)
            accepted = self.auditor.feedback.accepts(rows, gaps, [(name, Kind.MISSING, None)] * len(gaps))
            gaps = gaps[~np.array(accepted, np.bool_)]
            if not len(gaps):
                continue
            predictions = laff.predict(model.laff, batch.take(gaps), name).to_pylist()
            for row, predicted in zip(gaps.tolist(), predictions, strict=True):
                # A gap is left where it is the usual thing, and in a column of flags, where it means "no".
                candidates, not_a_gap = predicted["candidates"], predicted["anomaly_score"]
                if len(candidates) > 1 and not_a_gap > 0.5:
                    best = candidates[0]
                    if best["probability"] / not_a_gap >= self.options.min_confidence:
                        yield (row, name.lower()), best["value"]
