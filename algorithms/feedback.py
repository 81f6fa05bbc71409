"""How a run tells its caller what is happening, and learns that it should stop."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from .errors import Cancelled

_LOG = logging.getLogger("densiclust")
_WATCHED_ITEMS = 4096

T = TypeVar("T")
# `Feedback.watch`, or `iter` where nobody can cancel.
Watch = Callable[[Iterable[Any]], Iterator[Any]]


class Feedback:
    """Writes to the `densiclust` logger. The toolbox overrides `show`, `bar` and `cancelled`."""

    def __init__(self) -> None:
        self.messages: list[str] = []
        self._span = (0.0, 1.0)
        self._reached = 0.0

    def show(self, message: str, warning: bool) -> None:
        _LOG.log(logging.WARNING if warning else logging.INFO, message)

    def bar(self, fraction: float) -> None:
        """Receives the share of the whole run that is done. It never falls."""

    def cancelled(self) -> bool:
        return False

    def info(self, message: str) -> None:
        self.messages.append(message)
        self.show(message, warning=False)

    def warn(self, message: str) -> None:
        self.messages.append(message)
        self.show(message, warning=True)

    def check(self) -> None:
        if self.cancelled():
            raise Cancelled

    def watch(self, items: Iterable[T]) -> Iterator[T]:
        """The items of a long loop, which then stops if asked to."""
        rest = iter(items)
        while some := list(islice(rest, _WATCHED_ITEMS)):
            self.check()
            yield from some

    def progress(self, fraction: float) -> None:
        """Report the share of the current stage that is done, and stop if asked to."""
        self.check()
        if (reached := self._overall(fraction)) > self._reached:
            self._reached = reached
            self.bar(reached)

    @contextmanager
    def stage(self, start: float, end: float) -> Iterator[None]:
        """Give the work inside this block the part start..end of the current stage."""
        outer = self._span
        self._span = (self._overall(start), self._overall(end))
        try:
            self.progress(0.0)
            yield
            self.progress(1.0)
        finally:
            self._span = outer

    def _overall(self, fraction: float) -> float:
        start, end = self._span
        return start + (end - start) * fraction
