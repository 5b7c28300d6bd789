"""Ask the SQL functions about one table, with a model that is in the catalog."""

import re
from collections.abc import Sequence

import duckdb
import pyarrow as pa

from sqlad.audit.summary import NOT_JUDGED, Line
from sqlad.cli.reading.source import FILE, PLACE, Source, new_name
from sqlad.columns.spelling import identifier, literal
from sqlad.report.result import ColumnUse, Dependency, TableAudit

_PLAIN_TYPES = re.compile("U?(TINY|SMALL|BIG)INT|U?INTEGER|DOUBLE|BOOLEAN")


def bare(connection: duckdb.DuckDBPyConnection, source: Source) -> str:
    """A view of the table's own columns."""
    view = new_name()
    connection.execute(f"CREATE VIEW {view} AS SELECT * EXCLUDE ({FILE}, {PLACE}) FROM {source.located}")
    return view


def sql_list(names: Sequence[str]) -> str:
    return f"[{', '.join(map(literal, names))}]" if names else "NULL"


class Examination:
    def __init__(self, connection: duckdb.DuckDBPyConnection, source: Source, model: str, exclude: list[str]) -> None:
        self.connection, self.source, self.exclude = connection, source, exclude
        self.model = f"model := {literal(model)}"
        self.arguments = f"{self.model}, exclude := {sql_list(exclude)}"
        self._versions = f"lower({literal(model)}) IN (lower(name), lower(name || '@' || version))"

    def audit(self, rows: int) -> TableAudit:
        summary = f"FROM sqlad_summary('{bare(self.connection, self.source)}', {self.arguments})"
        lines = [Line(*line) for line in self._rows(f"SELECT {', '.join(Line._fields)} {summary}")]
        columns = self._columns({line.column_name: line.reason for line in lines if line.kind == NOT_JUDGED})
        problems = [line for line in lines if line.kind != NOT_JUDGED]
        shown = [use.name for use in columns if use.role == "key" or (use.role != "text" and not use.why_not_judged)]
        # Where the summary has no finding, the second pass over the rows reads none of them.
        findings = self._findings(shown, "true" if any(line.score is not None for line in problems) else "false")
        source = self.source
        return TableAudit(
            title=source.title,
            files=tuple(map(str, source.files)),
            place=source.place,
            rows=rows,
            flagged_rows=count_rows(findings),
            columns=columns,
            problems=problems,
            findings=findings,
            notes=source.notes,
        )

    def dependencies(self) -> tuple[Dependency, ...]:
        edges = self._rows(
            f"SELECT parent, child, strength FROM sqlad.edges WHERE {self._versions} AND network = 'global' "
            "QUALIFY version = max(version) OVER () ORDER BY strength DESC, parent, child"
        )
        hidden = set(map(str.lower, self.exclude))
        return tuple(Dependency(*edge) for edge in edges if hidden.isdisjoint(map(str.lower, edge[:2])))

    def dlof_columns(self) -> list[str]:
        used = self._rows(
            f"SELECT column_name FROM sqlad.columns WHERE {self._versions} AND 'dlof' IN used_by "
            "QUALIFY version = max(version) OVER ()"
        )
        return [name for (name,) in used]

    def _columns(self, why_not_judged: dict[str | None, str]) -> list[ColumnUse]:
        learned = self._rows(
            f"SELECT column_name, role, note FROM sqlad.columns WHERE {self._versions} ORDER BY version"
        )
        roles = {name.lower(): (role, note) for name, role, note in learned}
        hidden = set(map(str.lower, self.exclude))

        def use(name: str) -> ColumnUse:
            why = why_not_judged[name].removeprefix(f"{name} was not judged: ") if name in why_not_judged else None
            if name.lower() in hidden or name.lower() not in roles:
                return ColumnUse(name, None, None, why or "excluded")
            return ColumnUse(name, *roles[name.lower()], why)

        return list(map(use, self.source.columns))

    def _findings(self, shown: list[str], wanted: str) -> pa.Table:
        def cell(name: str) -> str:
            cast = "" if _PLAIN_TYPES.fullmatch(self.source.columns[name]) else "::VARCHAR"
            return f"{literal(name)}: record.{identifier(name)}{cast}"

        record = f"{{{', '.join(map(cell, shown))}}}" if shown else "NULL"
        return self.connection.sql(
            f"SELECT record.{FILE} AS file, record.{PLACE} AS place, * REPLACE ({record} AS record) "
            f"FROM sqlad_explanations('{self.source.located}', {self.arguments}) WHERE {wanted} "
            "ORDER BY score DESC, file, place, column_name"
        ).to_arrow_table()

    def _rows(self, query: str) -> list[tuple]:
        return self.connection.execute(query).fetchall()


def count_rows(findings: pa.Table) -> int:
    """How many rows the findings are in."""
    return len(set(zip(findings["file"].to_pylist(), findings["place"].to_pylist(), strict=True)))
