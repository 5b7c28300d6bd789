"""The errors that users see. Each message is one sentence: the cause, then what to try."""


class SqladError(Exception):
    """Anything that sqlad refuses to do."""


class InputError(SqladError):
    """A source, row or option that cannot be used."""


class ModelError(SqladError):
    """A model that is absent, ambiguous, damaged or too new."""


def require(holds: object, what: str) -> None:
    """Check one invariant of a model. Compiled kernels check no index, so models are checked when they are built."""
    if not holds:
        raise ModelError(f"The model is damaged ({what}); train it again.")
