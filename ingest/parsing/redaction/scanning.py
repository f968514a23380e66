"""One pass over a text for the cues of every rule. A rule costs nothing where its cue is absent."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from functools import cache

from ingest.parsing.redaction import blocks, names
from ingest.parsing.redaction.assignments import Assignments, name_at
from ingest.parsing.redaction.search import Literals
from ingest.parsing.redaction.shapes import SHAPES, Shape
from ingest.parsing.redaction.spans import Span, spans_by_line

# By cue: how the rest of a block's opening reads, and what finds the secrets after it.
_BLOCKS: dict[str, tuple[re.Pattern[str], Callable[[str, int], tuple[list[Span], int]]]] = {
    "-----BEGIN ": (re.compile(r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"), blocks.private_key),
    # A state that cannot be saved is printed whole, and marks little.
    '"lineage"': (re.compile(r'"lineage": ?"[\w-]{0,64}",'), blocks.every_string),
}
# A shell script or a cloud-init file in base64, as `user_data` is.
_SCRIPT_CUES = ("IyEv", "IyEg", "I2Nsb3VkLWNvbmZp")
_SCRIPT = re.compile(r"(?<![A-Za-z0-9+/])((?:[A-Za-z0-9+/]{4})++)[A-Za-z0-9+/=]{0,4}")
_SHAPES = {cue: [shape for shape in SHAPES if cue in shape.cues] for shape in SHAPES for cue in shape.cues}
_CUES = Literals({*names.CUES, *_BLOCKS, *_SCRIPT_CUES, *_SHAPES})

# Most logs hold the cues of few shapes, and compiling them all would slow every start.
_compile = cache(re.compile)


def find_secrets(text: str) -> Iterator[Span]:
    """What the built-in rules find in a text as it stands."""
    assignments = Assignments(text)
    name_end = 0
    read_to: dict[str, int] = {}
    for position, cue in _CUES.find(text):
        if cue in names.CUES and position >= name_end:
            name_start, name_end = name_at(text, position)
            yield from assignments.secrets_after(name_start, name_end)
        elif cue in _BLOCKS and position >= read_to.get(cue, 0):
            opening, read = _BLOCKS[cue]
            if opened := opening.match(text, position):
                spans, read_to[cue] = read(text, opened.end())
                yield from spans
        elif cue in _SCRIPT_CUES and (script := _SCRIPT.match(text, position)) and _hides_a_secret(script[1]):
            yield Span(*script.span(), script[0])
        for shape in _SHAPES.get(cue, ()):
            if position >= read_to.get(shape.name, 0) and (found := _match(shape, text, position)):
                read_to[shape.name] = found.end()
                secret = found.lastindex or 0
                certain = shape.certain or names.looks_random(found[secret])
                yield from spans_by_line(text, *found.span(secret), certain=certain)


def _hides_a_secret(encoded: str) -> bool:
    return any(span.certain for span in find_secrets(b64decode(encoded).decode(errors="replace")))


def _match(shape: Shape, text: str, cue: int) -> re.Match[str] | None:
    pattern = _compile(shape.pattern)
    if not shape.reach:
        return pattern.match(text, cue)
    return pattern.search(text, max(0, cue - shape.reach), cue + 200)
