"""An error reduced to its fault: the innermost message, with the clues that tell faults apart."""

import re

from ingest.diagnosis.masking import MASK, mask
from ingest.parsing.addresses import KEY
from ingest.parsing.facts import Diagnostic

MAX_WORDS = 30

_INDEX = re.compile(rf"{KEY}|\[cty\.[^\]]*\]|\.\d+\b")
_WRAPPER = re.compile(r"(?i)^(?:error|failed|failure|unable|could not|cannot|can't|\w+ing)\b")
_NOISE = re.compile(r"(?i)(?:status ?code|request ?id|host ?id|https response error|api error|operation error)")


def normalise(error: Diagnostic, text: str) -> str:
    clues = error.clues
    attribute = _INDEX.sub("", clues.get("attribute", ""))
    if error.category == "interrupted":
        return "interrupted"
    if error.category == "provider_crash":
        return f"crash {mask(clues.get('panic', ''))} {clues.get('frame', '')}"
    if error.category.startswith("inconsistent") and attribute:
        return f"{error.summary}: {attribute}"
    if error.category == "state_lock":
        return mask(error.summary)
    code = clues.get("error_code", "")
    if code and code in text and text.partition(code)[2].strip():
        text = text.partition(code)[2]
    parts = mask(text).split(": ")
    while len(parts) > 1 and _WRAPPER.match(parts[0].strip()):
        parts.pop(0)
    words = [word for word in _NOISE.sub("", ": ".join(parts)).split() if word.strip(",.:") != MASK][:MAX_WORDS]
    return " ".join(filter(None, [code or clues.get("http_status"), attribute, clues.get("denied_action"), *words]))
