"""The UDFs of sql/audit.sql."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa

from sqlad.detectors.incidents import Timeline
from sqlad.duckdb.call import Call, read_option
from sqlad.duckdb.functions.store import training
from sqlad.duckdb.instance import Instance
from sqlad.duckdb.udf import Udf, first
from sqlad.errors import SqladError
from sqlad.findings.detector import Method
from sqlad.findings.finding import FINDING
from sqlad.findings.problem import PROBLEM, Problem
from sqlad.pipeline.anomalies import ANOMALY, anomalies
from sqlad.pipeline.auditor import Auditor
from sqlad.pipeline.examination import Scope, examine
from sqlad.pipeline.gate import Limits
from sqlad.pipeline.incidents import set_incidents_aside
from sqlad.pipeline.judged_ahead import JudgedAhead, judge_ahead
from sqlad.pipeline.learning import AuditOptions, learn
from sqlad.pipeline.model import Models, by_method
from sqlad.pipeline.passes import Work
from sqlad.pipeline.repairs import CHANGE, REPAIRS, Repairer, RepairOptions, as_repairs
from sqlad.store.versions import without_credentials
from sqlad.text.table_names import in_from


def auditor_for(call: Call, profiled: bool = False) -> Work[Auditor]:
    """With the stored model, or with one that is learned now."""
    feedback = call.feedback()
    models = call.stored(list(Method), ["train_on"])
    models = models or by_method((yield from learn(call.options.recipe(AuditOptions, profiled))))
    return Auditor(models, call.fields, call.options.exclude, feedback)


def auditing(call: Call) -> Work[Auditor]:
    """Ready to judge rows one by one."""
    auditor = yield from auditor_for(call)
    auditor.require_columns()
    yield from set_incidents_aside(auditor)
    return auditor


def _judging(call: Call) -> Work[JudgedAhead]:
    return (yield from _ahead(call, (yield from auditing(call))))


def _repairing(call: Call) -> Work[tuple[Repairer, JudgedAhead]]:
    options = call.options.read(RepairOptions)
    repairer = Repairer((yield from auditing(call)), options)
    return repairer, (yield from _ahead(call, repairer.auditor))


def _ahead(call: Call, auditor: Auditor) -> Work[JudgedAhead]:
    return judge_ahead(auditor, may_read="model" not in call.options or auditor.timed is not None)


def _summing(call: Call) -> Work[list[Problem]]:
    scope = Scope(in_from(without_credentials(call.source)), call.options.read(Limits))
    return (yield from examine((yield from auditor_for(call)), scope)).problems


def findings(instance: Instance, rows: pa.ChunkedArray, jobs: pa.ChunkedArray) -> pa.Array:
    return instance.jobs.apply(rows, jobs, lambda job, batch: job.result.find(batch).per_row())


def anomaly(instance: Instance, rows: pa.ChunkedArray, jobs: pa.ChunkedArray) -> pa.Array:
    return instance.jobs.apply(rows, jobs, lambda job, batch: anomalies(job.result.find(batch)))


def repairs(instance: Instance, rows: pa.ChunkedArray, jobs: pa.ChunkedArray) -> pa.Array:
    return instance.jobs.apply(rows, jobs, lambda job, batch: as_repairs(_changes_in(batch, *job.result)))


def changes(instance: Instance, rows: pa.ChunkedArray, jobs: pa.ChunkedArray) -> pa.Array:
    return instance.jobs.apply(rows, jobs, lambda job, batch: _changes_in(batch, *job.result))


def _changes_in(rows: pa.RecordBatch, repairer: Repairer, judged: JudgedAhead) -> pa.ListArray:
    return repairer.listed(rows, judged.find(rows))


def summary(instance: Instance, jobs: pa.ChunkedArray) -> pa.Array:
    return pa.array(instance.jobs.conclude(jobs), pa.list_(PROBLEM))


def shows(instance: Instance, column: pa.ChunkedArray, call: pa.ChunkedArray) -> pa.Array:
    """Whether `record` has a column. DuckDB asks while it binds; a bad option is reported when the job begins."""
    excluded: list[str] = []
    with suppress(SqladError):
        excluded += read_option("exclude", call[0]["exclude"]) or ()
        if reference := read_option("model", call[0]["model"]):
            models = instance.models.named(reference, list(Method), call[0]["transaction"].as_py())
            excluded += (name for model in models.values() for name in model.excluded)
    return pa.array([name.lower() not in map(str.lower, excluded) for name in column.to_pylist()])


def is_timed(instance: Instance, call: pa.ChunkedArray, transaction: pa.ChunkedArray) -> pa.Array:
    """Whether the stored model has periods. DuckDB asks while it plans, and drops the pass for incidents if not."""
    models: Models = {}
    with suppress(SqladError):
        if reference := read_option("model", call[0]["model"]):
            models = instance.models.named(reference, list(Method), first(transaction))
    return pa.repeat(any(model.part(Timeline) for model in models.values()), len(call))


JOBS: dict[str, Callable[[Call], Work[Any]]] = {
    "sqlad_train": partial(training, AuditOptions),
    "sqlad_explanations": _judging,
    "sqlad_anomalies": _judging,
    "sqlad_summary": _summing,
    "sqlad_repaired": _repairing,
    "sqlad_changes": _repairing,
}
UDFS = [
    Udf(findings, pa.list_(FINDING)),
    Udf(anomaly, ANOMALY),
    Udf(repairs, REPAIRS),
    Udf(changes, pa.list_(CHANGE)),
    Udf(summary, pa.list_(PROBLEM)),
    Udf(shows, pa.bool_(), side_effects=False),
    Udf(is_timed, pa.bool_(), side_effects=False),
]
