"""The patterns that an operator adds. They may backtrack, so they run under a time limit."""

from collections.abc import Iterator, Sequence

from ingest.parsing.limits import MIB, LimitError
from ingest.parsing.redaction.spans import FENCE, Span, spans_by_line

SECONDS = 1.0
SECONDS_PER_MIB = 0.25


def check_pattern(pattern: str) -> None:
    """Raises `ValueError`, with the reason, if `pattern` cannot be used."""
    import regex  # only those who have patterns wait for it to load

    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"it is not a regular expression: {error}") from None
    if compiled.match("", timeout=SECONDS):
        raise ValueError("it matches the empty text, and so everywhere")


def find_patterns(text: str, patterns: Sequence[str]) -> Iterator[Span]:
    """Each match or, where the pattern has a group named `secret`, that group."""
    for number, pattern in enumerate(patterns, 1):
        import regex

        compiled = regex.compile(pattern, regex.MULTILINE)
        group = compiled.groupindex.get("secret", 0)
        seconds = SECONDS + SECONDS_PER_MIB * len(text) / MIB
        try:
            extents = [found.span(group) for found in compiled.finditer(text, timeout=seconds)]
        except (TimeoutError, MemoryError):
            raise LimitError(
                f"Redaction pattern {number} of DRIFTBOARD_REDACT_PATTERNS passed its limit of {seconds:.0f} s. "
                "Rewrite it so that it does not backtrack."
            ) from None
        for start, end in extents:
            fence = text.find(f"\n{FENCE}\n", start, end)
            yield from (s for s in spans_by_line(text, start, end if fence < 0 else fence) if s.secret != FENCE)
