"""A window on a log, so that a page costs the same to draw at 300 lines and at 300,000."""

from dataclasses import dataclass

WINDOW = 400
# Lines shown above the one that the window opens at.
LEAD = 100
MAX_WIDTH = 2000


@dataclass(frozen=True)
class Window:
    # Numbered from 1.
    lines: list[tuple[int, str]]
    total: int
    # The line that it opens at.
    opens_at: int
    # The same line, if it was asked for or holds an error; else 0.
    marked: int

    @property
    def first(self) -> int:
        return self.lines[0][0]

    @property
    def last(self) -> int:
        return self.lines[-1][0]

    @property
    def earlier(self) -> int:
        """The line to ask for to see the window before this one; 0 at the start."""
        return max(1, self.first - WINDOW + LEAD) if self.first > 1 else 0

    @property
    def later(self) -> int:
        return min(self.total, self.last + 1 + LEAD) if self.last < self.total else 0


def window_on(log: str, marked: int, run_begins: int) -> Window:
    # Not `splitlines`, which also breaks at form feeds and would number lines unlike the parser.
    total = log.count("\n") + (not log.endswith("\n"))
    line = min(marked or run_begins, total)
    start = max(0, min(line - 1 - LEAD, total - WINDOW))
    stop = min(total, start + WINDOW)
    texts = log.split("\n", stop)[start:stop]
    lines = [(n, _shorten(text)) for n, text in enumerate(texts, start + 1)]
    return Window(lines, total, line, line if marked else 0)


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_WIDTH else f"{text[:MAX_WIDTH]}… ({len(text):,} characters in all)"
