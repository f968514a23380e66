"""How much one upload may hold, and the refusal of one that cannot be read."""

from msgspec import Struct

MIB = 1024 * 1024


class Limits(Struct, frozen=True):
    max_bytes: int = 128 * MIB
    max_depth: int = 200


class UnreadableError(Exception):
    """The upload cannot be read. The message says what to do about it, and quotes none of the upload."""


class LimitError(UnreadableError):
    """The upload is past one of the limits, which the message names."""
