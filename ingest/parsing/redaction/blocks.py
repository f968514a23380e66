"""Secrets that go on for lines: heredocs, YAML block scalars, private keys, and all that a bracket holds."""

import re
from collections.abc import Iterator

from ingest.parsing.redaction.names import Secrecy, is_secret, secrecy
from ingest.parsing.redaction.spans import FENCE, LINE, Span, spans_by_line

QUOTED = r'(?:[^"\\\n]++|\\.)*+'

_BASE64 = re.compile(r"(?<![^\s\"'])[A-Za-z0-9+/]++=*+(?![^\s\"'\\-])")
_KEY_HEADER = re.compile(r"(?:Proc-Type|DEK-Info|Version|Comment): |$")
_KEY_LINE_END = re.compile(r"-----END|[\r\n]")
# An escaped document's first line starts after the quote that opens it.
_LINE_START = re.compile(r'(?s:.*)(?:\n|"(?= ++[^ =]))')
_BRACKETED = re.compile(
    rf'"(?P<string>{QUOTED})"?(?P<is_name> *+[:=])?|(?<![\w-])(?P<name>[\w-]++) *+=|(?P<open>[\[{{(])|[\]}})]|{FENCE}'
)
_ESCAPED_LINE = re.compile(r"(?:[^\\]++|\\[^nr])++|\\.")
_LONGEST_MARGIN = 400
_LONG_WORD = 20


def heredoc(text: str, start: int, terminator: str, level: Secrecy) -> tuple[list[Span], int]:
    """The secrets of the heredoc that opens at `start`, and its end."""
    closing = re.compile(rf"(?:^|\s){terminator}(?:,| -> .*| # .*)?$")
    spans: list[Span] = []
    opener = line_before(text, start)
    for line in lines_after(text, opener, start):
        # A value may hold its own terminator, but a plan indents that further than the name.
        if closing.search(line["text"]) and _column(line) <= _column(opener):
            break
        spans += _secret_line(text, line, level)
        start = line.end()
    return spans, start


def block_scalar(text: str, start: int, level: Secrecy) -> tuple[list[Span], int]:
    """The same for YAML's `name: |`."""
    spans: list[Span] = []
    opener = line_before(text, start)
    for line in lines_after(text, opener, start):
        if line["text"] and _column(line) <= _column(opener):
            break
        spans += _secret_line(text, line, level)
        start = line.end()
    return spans, start


def private_key(text: str, start: int) -> tuple[list[Span], int]:
    """The base64 that follows a key's BEGIN line, up to its END or, if it is cut off, to the first other text."""
    spans, position, ended = _key_line(text, start)
    for line in () if ended else lines_after(text, line_before(text, start), start):
        if not _KEY_HEADER.match(line["text"]):
            found, position, ended = _key_line(text, line.start("text"))
            spans += found
            if ended or not found:
                break
    return spans, position


def bracketed(text: str, start: int, level: Secrecy) -> tuple[list[Span], int]:
    """The secret strings between the bracket that ends at `start` and its match, and where that is."""
    spans: list[Span] = []
    levels, current = [level], level
    for token in _BRACKETED.finditer(text, start):
        if name := token["name"] or (token["is_name"] and token["string"]):
            current = secrecy(name, levels[-1])
        elif token["string"] is not None:
            if is_secret(token["string"], current):
                spans += quoted_lines(text, *token.span("string"))
        elif token["open"]:
            levels.append(current)
        elif token[0] == FENCE or len(levels) == 1:
            return spans, token.end()
        else:
            current = levels.pop()
    return spans, len(text)


def every_string(text: str, start: int) -> tuple[list[Span], int]:
    """All string values up to the end of the JSON object that is open at `start`."""
    spans: list[Span] = []
    depth = 1
    for token in _BRACKETED.finditer(text, start):
        if token["string"] and not token["is_name"]:
            spans += spans_by_line(text, *token.span("string"), certain=False)
        depth += bool(token["open"]) - (token[0] in "]})")
        if not depth or token[0] == FENCE:
            return spans, token.end()
    return spans, len(text)


def quoted_lines(text: str, start: int, end: int) -> Iterator[Span]:
    """The lines of a quoted string. Those of one that escapes its line ends are found once it is unescaped."""
    for line in _ESCAPED_LINE.finditer(text, start, end):
        if line[0] not in ("\\n", "\\r"):
            yield from spans_by_line(text, *line.span())


def line_before(text: str, position: int) -> re.Match[str]:
    """The line up to `position`, or the end of a very long one."""
    floor = max(0, position - _LONGEST_MARGIN)
    start = _LINE_START.match(text, floor, position)
    line = LINE.match(text, start.end() if start else floor, position)
    assert line  # every part of the pattern is optional
    return line


def lines_after(text: str, opener: re.Match[str], start: int) -> Iterator[re.Match[str]]:
    """The following lines, less those of other Terragrunt units."""
    for line in LINE.finditer(text, text.find("\n", start) + 1 or len(text)):
        if line["text"] == FENCE or (opener["snippet"] and not line["snippet"] and line["text"]):
            return
        if line["unit"] == opener["unit"]:
            yield line


def _column(line: re.Match[str]) -> int:
    return line.start("text") - line.start("indent")


def _secret_line(text: str, line: re.Match[str], level: Secrecy) -> Iterator[Span]:
    if is_secret(line["text"], level):
        yield from spans_by_line(text, *line.span("text"))


def _key_line(text: str, start: int) -> tuple[list[Span], int, bool]:
    """The key's part of a line, where that ends, and whether the key does. Beside other text, only long words count."""
    stop = _KEY_LINE_END.search(text, start)
    end, ended = (stop.start(), stop[0] == "-----END") if stop else (len(text), False)
    runs = list(_BASE64.finditer(text, start, end))
    is_last_part = ended or (len(runs) == 1 and runs[0].span() == (start, end))
    kept = [run for run in runs if len(run[0]) >= _LONG_WORD or (is_last_part and run is runs[-1])]
    return [Span(*run.span(), run[0]) for run in kept], end, ended
