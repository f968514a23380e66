"""A limit on time that holds even where the work has no timeout of its own, as with DNS or a reply that drips."""

from __future__ import annotations

import threading
import time
from concurrent.futures import Future
from typing import Callable, TypeVar

T = TypeVar("T")

# Waits come in slices, so that they notice a deadline that a signal handler has brought forward.
SLICE = 0.05


class OutOfTimeError(Exception):
    """The deadline passed first."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def shorten(self, seconds: float) -> None:
        """Leave at most this long."""
        self._end = min(self._end, time.monotonic() + seconds)

    def pause(self, seconds: float) -> bool:
        """Sleep, unless that would use up the time. Returns whether there is time left to go on."""
        wake = time.monotonic() + seconds
        while time.monotonic() < wake < self._end:
            time.sleep(SLICE)
        return wake < self._end

    def call(self, work: Callable[[], T]) -> T:
        """Return what `work` returns, or abandon it. It must not print: it may still be running at exit."""
        future: Future[T] = Future()

        def settle() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        thread = threading.Thread(target=settle, daemon=True)
        thread.start()
        while thread.is_alive() and self.remaining:
            thread.join(SLICE)
        if not future.done():
            raise OutOfTimeError("it took too long")
        return future.result()
