"""What `laff_check` and `laff_predict` return."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa

from sqlad.arrays import Bools, Ints, list_offsets
from sqlad.columns.batch import Batch
from sqlad.columns.column import position_of
from sqlad.detectors.laff.model import LaffModel
from sqlad.detectors.laff.paper import rule as paper
from sqlad.detectors.laff.paper.form_filler import FormFiller
from sqlad.detectors.laff.paper.rule import PaperJudge, Verdict, detect
from sqlad.findings.blame import assign_blame
from sqlad.findings.detector import CellCheck
from sqlad.findings.finding import FINDING, Findings

CHECK = pa.struct([
    ("verdict", pa.string()), ("is_anomaly", pa.bool_()), ("score", pa.float64()), ("findings", pa.list_(FINDING)),
])  # fmt: skip
_CANDIDATE = pa.struct([("value", pa.string()), ("probability", pa.float64())])
PREDICTION = pa.struct([
    ("observed", pa.string()), ("candidates", pa.list_(_CANDIDATE)), ("endorsed", pa.bool_()),
    ("anomaly_score", pa.float64()), ("verdict", pa.string()),
])  # fmt: skip
_FEWEST_CANDIDATES = 10
"""That `laff_predict` lists. More make larger results."""


@cache
def _names() -> pa.StringArray:
    return pa.array([verdict.name.lower() for verdict in Verdict])


def check(model: LaffModel, batch: Batch, checks: Sequence[CellCheck] = ()) -> pa.StructArray:
    """`checks` are all that `laff_train` learned, spelling included; by default, the model's own."""
    batch.require(model.uses)
    findings = assign_blame(checks or model.cell_checks(), batch)
    if isinstance(model.judge, PaperJudge):
        judged = (model.judge.verdicts(batch) != Verdict.INCONCLUSIVE).any(axis=1)
    else:
        judged = _has_a_known_target(model, batch)
    is_normal = not findings.found and judged.all()
    names, are_anomalies, found = _normal(len(batch)) if is_normal else _verdicts(judged, findings)
    return pa.StructArray.from_arrays([names, are_anomalies, findings.row_scores, found], type=CHECK)


def _verdicts(judged: Bools, findings: Findings) -> tuple[pa.Array, pa.Array, pa.Array]:
    verdicts = np.where(judged, Verdict.NORMAL, Verdict.INCONCLUSIVE)
    verdicts[findings.rows] = Verdict.ANOMALY
    return _names().take(verdicts), pa.array(verdicts == Verdict.ANOMALY), findings.per_row()


@lru_cache(maxsize=4)
def _normal(rows: int) -> tuple[pa.Array, pa.Array, pa.Array]:
    """The verdicts of most batches."""
    return _verdicts(np.ones(rows, np.bool_), Findings(np.zeros(rows), np.empty(0, np.int64), []))


def _has_a_known_target(model: LaffModel, batch: Batch) -> Bools:
    codes, known = model.networks.encode(batch), np.zeros(len(batch), np.bool_)
    for target in model.targets:
        known |= codes[:, target] < model.networks.sizes[target]
        if known.all():
            break
    return known


def predict(model: LaffModel, batch: Batch, column_name: str, checks: Sequence[CellCheck] = ()) -> pa.StructArray:
    column = position_of(column_name, [column.name for column in batch.columns], "laff_predict")
    batch.columns[column].require_category()
    target = model.uses.index(column)
    absent = [number for number, used in enumerate(model.uses) if not batch.has(used)]
    predictor = paper.predict if model.paper else FormFiller.predict
    prediction = predictor(model.form_filler, target, model.networks.encode(batch), absent)

    ranked, texts = prediction.ranked, model.networks.variables[target].texts
    # A gap is a value to the networks, but is nothing to fill a form with.
    listed = ranked.ranks < max(_FEWEST_CANDIDATES, model.form_filler.list_length(target))
    listed &= ~model.networks.variables[target].gaps[ranked.values]
    candidates = pa.ListArray.from_arrays(
        list_offsets(ranked.rows[listed], len(batch)),
        pa.StructArray.from_arrays(
            [texts.take(ranked.values[listed]), ranked.probabilities[listed]], fields=list(_CANDIDATE)
        ),
    )
    verdicts: Ints = np.full(len(batch), Verdict.INCONCLUSIVE)
    observed, scores = pa.nulls(len(batch), pa.string()), pa.nulls(len(batch), pa.float64())
    if batch.has(column):
        unjudged = np.full(len(batch), prediction.observed_is_gap)
        observed, scores = batch.text(column), pa.array(prediction.anomaly_score, mask=unjudged)
    if batch.has(column) and target in model.targets:
        if model.paper:
            verdicts = detect(prediction, model.paper.thresholds[model.targets.index(target)])
        else:
            findings, name = assign_blame(checks or model.cell_checks(), batch), batch.columns[column].name
            verdicts[prediction.endorsed] = Verdict.NORMAL
            verdicts[findings.rows[[finding.column_name == name for finding in findings.found]]] = Verdict.ANOMALY
    fields = [observed, candidates, prediction.endorsed, scores, _names().take(verdicts)]
    return pa.StructArray.from_arrays(fields, fields=list(PREDICTION))
