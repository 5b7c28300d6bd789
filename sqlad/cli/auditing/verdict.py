"""Whether the findings fail the run."""

from sqlad.cli.auditing.request import Request
from sqlad.report.result import TableAudit, count_rows


def fails(audit: TableAudit, request: Request) -> bool:
    """The score says which findings count. Without a limit on their number or share, one is enough."""
    findings = audit.findings
    if len(findings) and request.fail_above_score is not None:
        findings = findings.filter(findings["score"].to_numpy() > request.fail_above_score)
    if not len(findings):
        return False
    measures = [
        (len(findings), request.fail_above_count),
        (count_rows(findings) / audit.rows, request.fail_above_share),
    ]
    exceeded = [measure > limit for measure, limit in measures if limit is not None]
    return any(exceeded) or not exceeded
