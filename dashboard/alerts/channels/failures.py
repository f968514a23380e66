"""Why a message did not arrive. The text is stored and shown, so it never holds a target's URL."""

from datetime import timedelta


class TemporaryFailure(Exception):
    """The same message may get through later, though not sooner than `wait`."""

    def __init__(self, reason: str, wait: timedelta = timedelta()) -> None:
        super().__init__(reason)
        self.wait = wait


class PermanentFailure(Exception):
    """Sending the same message again will not help until someone changes something."""
