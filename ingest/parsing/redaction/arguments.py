"""The value of a flag in a list of arguments, such as a container's `["--password", "..."]`."""

import re
from collections.abc import Iterator

from ingest.parsing.redaction import blocks
from ingest.parsing.redaction.blocks import QUOTED
from ingest.parsing.redaction.names import Secrecy, is_secret
from ingest.parsing.redaction.spans import Span

_FLAG = re.compile(r"--?[a-zA-Z][a-z\d.-]*+(?:=.*)?")
_STRING = rf"""(?:"({QUOTED})"|'([^'\n]*+)')"""
# Go prints a list with no commas.
_ON_THE_SAME_LINE = re.compile(rf"""["'](?:, ?| ){_STRING}""")
_END_OF_LINE = re.compile(r"""["']?(?P<comma>,?)[ \t\r]*+$""", re.MULTILINE)
_MEMBER = re.compile(rf"""{_STRING}(?: -> (?:{_STRING}|null))?,?(?: # .*)?|([^\s"'#\]]\S*+)""")
# Which of a plan's two lists, old and new, a marked member is in.
_SIDES = {"-": {"old"}, "+": {"new"}}


def after_flag(text: str, start: int, end: int, level: Secrecy) -> list[Span]:
    """The secrets that follow the flag between `start` and `end`, if it is a member of a list."""
    inline = _ON_THE_SAME_LINE.match(text, end)
    return [
        span
        for member in ([inline] if inline else _members_below(text, start, end))
        for group, value in enumerate(member.groups(), 1)
        if value and is_secret(value, level) and not _FLAG.fullmatch(value)
        for span in blocks.quoted_lines(text, *member.span(group))
    ]


def _members_below(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """The next member of a list that has one on each line. A plan shows two: the old and the new."""
    ending = _END_OF_LINE.match(text, end)
    if not ending or (flag := blocks.line_before(text, end))["text"].lstrip("\"'") != text[start:end]:
        return
    # With no comma, only YAML's dash makes it a member.
    dash = "" if ending["comma"] else "-"
    wanted = _sides(flag, dash)
    for line in blocks.lines_after(text, flag, end) if wanted else ():
        sides, member = _sides(line, dash), _MEMBER.fullmatch(text, *line.span("text"))
        if not sides or not member:
            return
        if sides & wanted:
            yield member
        if not (wanted := wanted - sides):
            return


def _sides(line: re.Match[str], dash: str) -> set[str]:
    markers = line.string[line.end("indent") : line.start("text")].replace(" ", "")
    return _SIDES.get(markers.removesuffix(dash), {"old", "new"}) if markers.endswith(dash) else set()
