"""Overlaps work that Arrow and NumPy do outside the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_AHEAD = 2


def map_ahead(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, but a few items ahead. Unlike `Executor.map`, it reads the items as it goes."""
    with ThreadPoolExecutor(_AHEAD) as pool:
        started: deque[Future[R]] = deque()
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > _AHEAD:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
