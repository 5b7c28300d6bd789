"""What every command needs to show data and failures on a terminal."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import click

from sqlad.errors import SqladError

# Control characters, line separators, and the marks that reorder the text around them.
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_PREFIX = re.compile(
    r"^Invalid Input Error: (Python exception occurred while executing the UDF: (Input|Model|Sqlad)Error: )?"
)


class Failure(click.ClickException):
    exit_code = 2


def as_text(value: str) -> str:
    r"""A value on one line, with nothing that a terminal would obey.

    >>> print(as_text("\x1b[31mred\n"))
    \x1b[31mred\n
    """
    return _NOT_TEXT.sub(lambda found: found[0].encode("unicode_escape").decode(), value)


def as_lines(text: str) -> str:
    return "\n".join(map(as_text, text.split("\n")))


@contextmanager
def failing_cleanly() -> Iterator[None]:
    """Turn what DuckDB or sqlad refuses into its message and exit status 2."""
    import duckdb

    try:
        yield
    except (duckdb.Error, SqladError, OSError, UnicodeError) as error:
        raise Failure(as_lines(_PREFIX.sub("", str(error)))) from error
