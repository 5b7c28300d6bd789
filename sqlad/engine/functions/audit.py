"""The UDFs of sql/audit.sql."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import pyarrow as pa

from sqlad.audit.anomalies import ANOMALY, anomalies
from sqlad.audit.auditor import Auditor
from sqlad.audit.learning import AuditOptions
from sqlad.audit.model import Method
from sqlad.audit.repairs import REPAIRS, Repairer, RepairOptions
from sqlad.audit.summary import LINE, Summary
from sqlad.engine.call import Call, no_rows, read_option
from sqlad.engine.functions.store import training
from sqlad.engine.gathering import Tallies
from sqlad.engine.instance import Instance
from sqlad.engine.jobs import Job
from sqlad.engine.udf import Udf
from sqlad.errors import InputError
from sqlad.findings.finding import FINDING


def _stored_auditor(call: Call) -> Auditor | None:
    models = call.stored(list(Method))
    if models is None:
        return None
    for method, model in models.items():
        no_rows(model, call.fields).require(sorted(model.uses(method)))
    return Auditor(models, call.exclude)


def _auditing(call: Call, prepare: Callable[[Auditor], object] = lambda auditor: auditor) -> Job:
    if auditor := _stored_auditor(call):
        return Job(None, lambda _: prepare(auditor))
    return Job(call.recipe(AuditOptions), lambda model: prepare(Auditor.of(model)))


def _repairing(call: Call) -> Job:
    return _auditing(call, partial(Repairer, options=call.read(RepairOptions)))


def _summing(call: Call) -> Job:
    return _auditing(call, lambda auditor: Tallies(partial(Summary, auditor, call.fields)))


def findings(instance: Instance, rows: pa.ChunkedArray, jobs: pa.ChunkedArray) -> pa.Array:
    return instance.jobs.apply(rows, jobs, lambda job, batch: job.result.find(batch).per_row())


def anomaly(instance: Instance, rows: pa.ChunkedArray, jobs: pa.ChunkedArray) -> pa.Array:
    return instance.jobs.apply(rows, jobs, lambda job, batch: anomalies(job.result.find(batch)))


def repairs(instance: Instance, rows: pa.ChunkedArray, jobs: pa.ChunkedArray) -> pa.Array:
    return instance.jobs.apply(rows, jobs, lambda job, batch: job.result.repairs(batch))


def summarize(instance: Instance, rows: pa.ChunkedArray, jobs: pa.ChunkedArray) -> pa.Array:
    return instance.jobs.apply(rows, jobs, lambda job, batch: job.result.add(batch))


def summary(instance: Instance, jobs: pa.ChunkedArray, _after: pa.ChunkedArray) -> pa.Array:
    lists = []
    for number in jobs.to_pylist():
        with instance.jobs.using(number) as job:
            lines = job.result.total().lines()
        instance.jobs.free(number)
        lists.append(pa.ListArray.from_arrays([0, len(lines)], lines))
    return pa.concat_arrays(lists)


def shows(_: Instance, column: pa.ChunkedArray, exclude: pa.ChunkedArray) -> pa.Array:
    """Whether `record` has a column. DuckDB asks while it binds; a bad `exclude` is reported when the job begins."""
    excluded = ()
    with suppress(InputError):
        excluded = read_option("exclude", exclude[0]) or ()
    return pa.array([name.lower() not in map(str.lower, excluded) for name in column.to_pylist()])


JOBS: dict[str, Callable[[Call], Job]] = {
    "sqlad_train": partial(training, AuditOptions),
    "sqlad_explanations": _auditing,
    "sqlad_anomalies": _auditing,
    "sqlad_summary": _summing,
    "sqlad_repaired": _repairing,
}
UDFS = [
    Udf(findings, pa.list_(FINDING)),
    Udf(anomaly, ANOMALY),
    Udf(repairs, REPAIRS),
    Udf(summarize, pa.int32()),
    Udf(summary, pa.list_(LINE)),
    Udf(shows, pa.bool_(), side_effects=False),
]
