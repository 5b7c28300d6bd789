"""A property that is computed once."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached(Generic[Value]):
    """`functools.cached_property` with a lock for each instance.

    Python 3.11 has one for all instances, which a paused step would keep. Later ones let every thread compute it.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self._name = compute, compute.__name__
        self._locks: dict[int, threading.Lock] = {}

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        known: dict[str, Value] = vars(instance)
        try:
            with self._locks.setdefault(id(instance), threading.Lock()):
                if self._name not in known:
                    known[self._name] = self._compute(instance)
        finally:
            self._locks.pop(id(instance), None)
        return known[self._name]
