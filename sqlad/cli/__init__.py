"""The command line. A command imports DuckDB and the methods only when it runs, so that --help is quick."""

import gc
from typing import Any

import click

from sqlad.cli.audit import audit
from sqlad.cli.export import export
from sqlad.cli.sql import sql

_OBJECTS_PER_COLLECTION = 100_000
"""Importing and compiling make a million objects that last. At Python's 700, a tenth of the time goes to visit them."""


class _Group(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        """On Windows, Click would expand the pattern of --reference too, and all but its first file would be inputs."""
        options["windows_expand_args"] = False
        return super().main(*arguments, **options)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sqlad")
def main() -> None:
    """Find wrong cells in tables, with the likely right value and a reason."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)


main.add_command(audit)
main.add_command(export)
main.add_command(sql)
