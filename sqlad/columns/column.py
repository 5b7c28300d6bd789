"""The description of a column that every detector shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlad.caching import cached
from sqlad.errors import InputError

SET_BY_ROLES = "set by roles"
"""The `note` of a column whose role the user chose."""


class Role(StrEnum):
    KEY = "key"
    CATEGORY = "category"
    MEASURE = "measure"
    TIME = "time"
    TEXT = "text"
    IGNORED = "ignored"


class Domain(StrEnum):
    """What the values are, whatever type holds them."""

    TEXT = "text"
    BOOLEAN = "boolean"
    INTEGER = "integer"
    REAL = "real"
    DATE = "date"
    TIMESTAMP = "timestamp"
    CLOCK = "clock"
    DURATION = "duration"
    OTHER = "other"
    """Nested values, binary ones and long documents, none of which is read."""

    @property
    def is_number(self) -> bool:
        return self in (Domain.INTEGER, Domain.REAL)

    @property
    def is_time(self) -> bool:
        return self in (Domain.DATE, Domain.TIMESTAMP, Domain.CLOCK)


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    note: str
    """Why it has that role."""
    domain: Domain
    held_as_text: bool = False
    """Numbers or dates in a VARCHAR column."""
    is_quantity: bool = False
    """Sizes can be compared: every measure, and categories such as a rating or a route's distance."""
    placeholders: tuple[float, ...] = ()
    """Numbers that stand for "unknown", which `Batch.numbers` hides."""

    @cached
    def is_text(self) -> bool:
        """Whether it is VARCHAR, whatever the values are."""
        return self.domain is Domain.TEXT or self.held_as_text

    def require_category(self) -> None:
        if self.role is not Role.CATEGORY:
            raise InputError(
                f"Column {self.name!r} has the role '{self.role}' ({self.note}), and only a category can be checked "
                f"or predicted; train with roles := {{{self.name!r}: 'category'}}."
            )


def position_of(name: str, names: Sequence[str], option: str) -> int:
    """Find a column that the user named in `option`, in any letter case."""
    for position, candidate in enumerate(names):
        if candidate.lower() == name.lower():
            return position
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    raise InputError(f"There is no column {name!r} for {option}; choose from {listed}.")
