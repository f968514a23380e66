"""Replaces each secret of an upload by a short keyed digest."""

import hmac
import re
from collections.abc import Sequence

from ingest.parsing.facts import Parsed


def redact(parsed: Parsed, key: bytes, patterns: Sequence[str] = ()) -> None:
    for run in parsed.runs:
        for leaf in [*run.outputs, *(leaf for change in run.changes + run.drift for leaf in change.leaves)]:
            if leaf.sensitive:
                leaf.before, leaf.after = (v if v is None else _digest(str(v), key) for v in (leaf.before, leaf.after))
    parsed.log = redact_text(parsed.log, key, [*patterns, *(re.escape(s) for s in parsed.secrets if len(s) > 7)])
    parsed.secrets = set()


def redact_text(text: str, key: bytes, patterns: Sequence[str] = ()) -> str:
    for pattern in patterns:
        text = re.sub(pattern, lambda match: _digest(match[0], key), text)
    return text


def check_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(str(error)) from None


def _digest(value: str, key: bytes) -> str:
    return f"<redacted:{hmac.digest(key, value.encode(), 'sha256').hex()[:12]}>"
