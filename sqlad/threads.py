"""The long steps that an engine runs as one call, such as planning: share them among threads, and stop them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any, Generic, TypeVar

from sqlad.errors import SqladError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8
"""More would only wait for the GIL."""
_stop = Event()
_helpers: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("helpers", default=None)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Inside, `each` uses up to `count` threads. Outside, it uses the caller's alone."""
    count = min(count, _MOST_THREADS) - 1
    # One to spare, which stands in for the caller while it waits for a helper that has helpers of its own.
    pool = ThreadPoolExecutor(count + 1, "sqlad")
    token = _helpers.set((pool, count) if count > 0 else None)
    try:
        yield
    finally:
        _helpers.reset(token)
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def stopping() -> Iterator[None]:
    """Inside, every long step of the process fails at its next item. DuckDB cannot interrupt a UDF that is running."""
    _stop.set()
    try:
        yield
    finally:
        _stop.clear()


def stop_if_asked() -> None:
    if _stop.is_set():
        raise SqladError("Interrupted.")


def unless_stopped(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        stop_if_asked()
        yield item


def shares_of(size: int, least: int) -> list[slice]:
    """`size` items cut into a part for each thread, of at least `least` items."""
    helpers = _helpers.get()
    parts = max(1, min(helpers[1] + 1 if helpers else 1, size // least))
    return [slice(size * part // parts, size * (part + 1) // parts) for part in range(parts)]


def each(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`list(map(function, items))`. The caller works too and waits for no idle helper, so calls can nest."""
    listed, helpers = list(items), _helpers.get()
    if not helpers or len(listed) < 2:
        return list(map(function, unless_stopped(listed)))
    results: list[Any] = [None] * len(listed)
    waiting: SimpleQueue[int] = SimpleQueue()
    for place in range(len(listed)):
        waiting.put(place)

    def work() -> None:
        try:
            for place in unless_stopped(iter(lambda: _next(waiting), None)):
                results[place] = function(listed[place])
        finally:
            # After a failure or Ctrl-C, the others start nothing more.
            while _next(waiting) is not None:
                pass

    pool, count = helpers
    futures = [pool.submit(copy_context().run, work) for _ in range(min(count, len(listed) - 1))]
    work()
    for future in futures:
        if not future.cancel():
            future.result()
    return results


def _next(waiting: SimpleQueue[int]) -> int | None:
    with suppress(Empty):
        return waiting.get_nowait()
    return None


class cached(Generic[Result]):
    """A `cached_property` that threads can compute side by side. Python 3.11 has one lock for all instances."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Result:
        if instance is None:
            return self  # type: ignore[return-value]
        value: Result = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value
