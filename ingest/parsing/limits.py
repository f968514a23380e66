"""How much one upload may hold, and the refusal of one that cannot be read."""

from msgspec import Struct

MIB = 1024 * 1024


class Limits(Struct, frozen=True):
    max_bytes: int = 128 * MIB
    max_depth: int = 200

    @property
    def max_lines(self) -> int:
        """A line takes memory however short it is. Those of a real log average twice this size, or more."""
        return max(self.max_bytes // 16, 10_000)


class UnreadableError(Exception):
    """The upload cannot be read. The message says what to do about it, and quotes none of the upload."""


class LimitError(UnreadableError):
    """The upload is past one of the limits, which the message names."""


def too_large(max_bytes: int) -> LimitError:
    size = f"{max_bytes / MIB:g} MiB" if max_bytes >= MIB else f"{max_bytes} bytes"
    return LimitError(f"The upload is over the size limit of {size} once unpacked. Unset TF_LOG, or send it in parts.")


def too_deep(max_depth: int) -> LimitError:
    return LimitError(f"A value is nested deeper than the limit of {max_depth} levels. Raise the limit to read it.")
