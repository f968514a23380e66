"""Makes sure that a command gets each signal once. On a second interrupt Terraform quits without saving its state."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from typing import Callable, Iterator

NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
# How long a sender that goes from process to process may take to reach the witness.
WITNESS_DELAY = 0.25


@contextmanager
def catching_signals(handle: Callable[[int], None]) -> Iterator[None]:
    """Signals that were ignored, as under nohup, stay so: a command inherits that."""
    numbers = [getattr(signal, name) for name in NAMES if hasattr(signal, name)]
    previous = {
        number: signal.signal(number, lambda caught, _frame: handle(caught))
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


class Relay:
    """Passes on the signals that were sent to the client alone.

    The command stays in the client's process group, so that the terminal and a kill of the whole job work as they
    would without the client. Ctrl-C and some runners signal the whole group, others only its first process, and a
    handler cannot tell which. So an idle process stands by as a witness: if a signal ended it, the command has it too.
    """

    def __init__(self, command: subprocess.Popen[bytes]) -> None:
        self._command = command
        self._witness = _start_witness()
        self._quiet_until = 0.0

    def pass_on(self, number: int) -> None:
        # A Windows console sends its events to every process. `timeout` signals its child and then the group.
        if os.name == "nt" or time.monotonic() < self._quiet_until:
            return
        if self._witness:
            with suppress(subprocess.TimeoutExpired):
                self._witness.wait(WITNESS_DELAY)
                self.close()
                self._witness = _start_witness()
                self._quiet_until = time.monotonic() + WITNESS_DELAY
                return
        self._command.send_signal(number)

    def close(self) -> None:
        if self._witness:
            self._witness.kill()
            self._witness.communicate()


def _start_witness() -> subprocess.Popen[bytes] | None:
    with suppress(OSError):
        return subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return None
