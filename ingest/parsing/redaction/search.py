"""Finds any number of literals in one pass over a text."""

from collections.abc import Iterable, Iterator

from ahocorasick_rs import BytesAhoCorasick

_WINDOW = 1 << 18


class Literals:
    """Case is ignored and all that is not ASCII looks alike, so a hit is only a cue to look closer."""

    def __init__(self, literals: Iterable[str]) -> None:
        self._literals = list(literals)
        self._overlap = max(map(len, self._literals), default=0)
        self._automaton = BytesAhoCorasick(map(_fold, self._literals))

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """Each hit's position and literal. A window at a time, so that memory does not grow with the text."""
        for offset in range(0, len(text), _WINDOW):
            window = _fold(text[offset : offset + _WINDOW + self._overlap])
            for index, start, _ in self._automaton.find_matches_as_indexes(window, overlapping=True):
                if start < _WINDOW:
                    yield offset + start, self._literals[index]


def _fold(text: str) -> bytes:
    """One byte for each character, so that positions carry over."""
    return text.encode("ascii", "replace").lower()
