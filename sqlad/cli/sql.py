"""`sqlad sql`: DuckDB's own shell cannot load functions that are written in Python."""

import sys
from typing import TextIO

import click

import sqlad
from sqlad.cli.terminal import failing_cleanly


@click.command()
@click.argument("database", default=":memory:", type=click.Path(dir_okay=False))
@click.option("-c", "--command", "commands", metavar="SQL", multiple=True, help="Run these statements and exit.")
@click.option("-f", "--file", type=click.File(encoding="utf-8-sig"), help="Run this file (before any -c) and exit.")
@click.option("--read-only", is_flag=True, help="Open the database so that nothing can change it.")
def sql(database: str, commands: tuple[str, ...], file: TextIO | None, read_only: bool) -> None:
    """Run SQL on DATABASE, or in memory, with sqlad's functions loaded.

    Without -c or -f it reads standard input, or opens a prompt on a terminal. It stops at the first error, with
    exit status 2.

    \b
    sqlad sql -c "FROM sqlad_summary('orders.csv')"
    sqlad sql -c "FROM sqlad_functions()"
    """
    from sqlad.cli import shell

    if database.lower().endswith(".sql"):
        raise click.UsageError(f"{database} looks like a script and not a database; run it with -f.")
    with failing_cleanly():
        scripts = [*([file.read()] if file else []), *commands]
        if not scripts and not sys.stdin.isatty():
            scripts = [sys.stdin.read()]
        with sqlad.connect(database, read_only=read_only) as connection:
            for script in scripts:
                shell.run(connection, script)
            if not scripts:
                shell.prompt(connection)
