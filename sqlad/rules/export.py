"""Near-certain rules as one plain SQL query. It is built as a tree, so names and values from the data stay text."""

import re
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import sqlglot
from sqlglot import exp

from sqlad.checks.arithmetic.formula import Term, factor_of
from sqlad.checks.arithmetic.identity import Identity
from sqlad.checks.order import Order
from sqlad.columns.column import Column, Domain
from sqlad.columns.spelling import double_literal, spell_number
from sqlad.columns.values import NUMBER
from sqlad.errors import InputError, ModelError
from sqlad.rules.dependencies import Dependency
from sqlad.rules.listing import Rule

MOST_PAIRS = 10_000
_FEWEST_AGREEING = 5
_LARGEST = 1e30
"""Beyond this a product could overflow, which PostgreSQL raises and DuckDB does not."""
_ROW, _KNOWN = "sqlad_row", "sqlad_known"
_LISTABLE = (Domain.TEXT, Domain.BOOLEAN, Domain.INTEGER, Domain.REAL, Domain.DATE)

Sql = Any
"""A sqlglot expression."""


def export(rules: Sequence[Rule], table: str, dialect: str, min_share: float) -> tuple[str, list[Rule]]:
    """A query for the rows of `table` that break a rule, and the rules that it checks."""
    try:
        sqlglot.Dialect.get_or_raise(dialect)
    except ValueError as error:
        raise InputError(f"sqlglot has no dialect {dialect!r}; try duckdb, postgres, snowflake or bigquery.") from error
    source = _table(table, dialect)
    sure = [rule for rule in rules if rule.share >= min_share]
    checks = [(rule, broken) for rule in sure if (broken := _broken(rule, min_share)) is not None]
    if not checks:
        raise ModelError(f"The model has no rule for SQL that holds in {min_share:.1%} of rows; see sqlad_rules.")
    selects = [
        exp.select(_text(rule.claim).as_("sqlad_rule"), exp.Column(this=exp.Star(), table=exp.to_identifier(_ROW)))
        .from_(source.as_(_ROW))
        .where(broken, copy=False)
        .sql(dialect, copy=False, pretty=True)
        for rule, broken in checks
    ]
    return "\nUNION ALL\n".join(selects), [rule for rule, _ in checks]


def _table(name: str, dialect: str) -> Sql:
    try:
        table = sqlglot.parse_one(name, into=exp.Table, dialect=dialect)
        if isinstance(table, exp.Table) and isinstance(table.this, exp.Identifier) and not table.alias:
            return exp.Table(this=table.this, db=table.args.get("db"), catalog=table.args.get("catalog"))
    except sqlglot.errors.SqlglotError:
        pass
    raise InputError(f"{name!r} is not the name of a table; give one with --table, such as shop.orders.")


def _broken(rule: Rule, min_share: float) -> Sql | None:
    """The condition for a row that breaks it. None where engines would not agree on one."""
    learned, columns = rule.learned, rule.model.columns
    if isinstance(learned, Dependency):
        return _broken_dependency(rule, learned, min_share)
    used = [columns[at] for at in learned.uses]
    # Reading text as a number or a date raises an error on some engines, and a duration has no common unit.
    if any(column.held_as_text or not (column.domain.is_number or column.domain.is_time) for column in used):
        return None
    broken = _broken_order(learned, columns) if isinstance(learned, Order) else _broken_identity(learned, columns)
    tests = [test for column in used for test in _is_usable(column)]
    return exp.case().when(exp.and_(*tests), broken).else_(exp.false()) if tests else broken


def _broken_dependency(rule: Rule, dependency: Dependency, min_share: float) -> Sql | None:
    """Only the values for which it is as sure as a rule must be are listed, and a row with any other value passes."""
    assert rule.model.laff
    variables = [rule.model.laff.networks.variables[at] for at in (dependency.dependent, *dependency.determinants)]
    columns = [rule.model.columns[variable.column] for variable in variables]
    if any(column.domain not in _LISTABLE and not column.held_as_text for column in columns):
        return None
    agreeing = dependency.agreeing
    sure = np.flatnonzero((agreeing >= _FEWEST_AGREEING) & (agreeing + 1 >= min_share * dependency.totals))
    codes = dependency.codes[:, sure[:MOST_PAIRS]]
    texts = zip(*(each.texts.take(own).to_pylist() for each, own in zip(variables, codes, strict=True)), strict=True)
    listed = [list(map(_value, row, columns)) for row in sorted(texts)]
    rows = [exp.Tuple(expressions=row) for row in listed if all(value is not None for value in row)]
    if not rows:
        return None
    names = [exp.to_identifier(f"v{at}") for at in range(len(columns))]
    known = exp.Values(expressions=rows, alias=exp.TableAlias(this=exp.to_identifier(_KNOWN), columns=names))
    expected, *given = (exp.column(name, _KNOWN) for name in names)
    same = [value.eq(_cell(column)) for value, column in zip(given, columns[1:], strict=True)]
    filled = [exp.func("TRIM", _cell(columns[0])).neq(_text(""))] if columns[0].is_text else []
    differs = exp.select("1").from_(known, copy=False).where(*same, expected.neq(_cell(columns[0])), copy=False)
    return exp.and_(*filled, exp.Exists(this=differs), copy=False)


def _broken_order(order: Order, columns: Sequence[Column]) -> Sql:
    earlier, later = (_cell(columns[at]) for at in order.uses)
    return exp.cast(earlier, "DATE") > exp.cast(later, "DATE") if order.by_day else earlier > later


def _broken_identity(identity: Identity, columns: Sequence[Column]) -> Sql:
    """As `Identity.misses` has it."""

    def product(term: Term) -> Sql:
        factors = [_number(columns[at]) for at in term.columns]
        size = [] if factors and term.coefficient == 1 else [_double(term.coefficient)]
        return reduce(lambda left, right: left * right, size + factors)

    def size_of(terms: Iterable[Term]) -> Sql:
        return exp.Abs(this=_sum(map(product, terms)))

    rounding = _double(identity.precision) * _sum(size_of([term]) for term in identity.equation)
    slacks = [
        _double(operand.slack) * size_of(factor_of(operand.column, identity.equation))
        for operand in identity.operands
        if operand.slack
    ]
    return size_of(identity.equation) > _sum([rounding, *slacks])


def _is_usable(column: Column) -> list[Sql]:
    """Not a placeholder, NaN or infinite."""
    tests = [exp.Abs(this=_cell(column)) < _double(_LARGEST)] if column.domain is Domain.REAL else []
    for hidden in column.placeholders:
        value = _text(spell_number(hidden, column.domain)) if column.domain.is_time else _double(hidden)
        tests.append(_cell(column).neq(value))
    return tests


def _cell(column: Column) -> Sql:
    cell = exp.column(exp.to_identifier(column.name, quoted=True), _ROW)
    if column.is_text:
        return exp.cast(cell, "TEXT")
    # Through text, the FLOAT 5.11 is 5.11 and not 5.110000133, as it was at training.
    return exp.cast(exp.cast(cell, "TEXT"), "DOUBLE") if column.domain is Domain.REAL else cell


def _number(column: Column) -> Sql:
    return exp.cast(_cell(column), "DOUBLE")


def _value(text: str, column: Column) -> Sql | None:
    """None for a value that not every engine can hold."""
    if column.is_text:
        return None if "\0" in text else _text(text)
    if column.domain is Domain.BOOLEAN:
        return exp.Boolean(this=text == "true")
    if column.domain is Domain.DATE:
        return exp.cast(_text(text), "DATE")
    if not re.fullmatch(NUMBER, text):
        return None
    return exp.Literal.number(text) if column.domain is Domain.INTEGER else _double(float(text))


def _text(text: str) -> Sql:
    return exp.Literal.string(text)


def _double(number: float) -> Sql:
    size = exp.Literal(this=double_literal(abs(float(number))), is_string=False)
    return exp.Neg(this=size) if number < 0 else size


def _sum(parts: Iterable[Sql]) -> Sql:
    return reduce(lambda left, right: left + right, parts)
