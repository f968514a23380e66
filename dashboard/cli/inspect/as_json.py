"""`inspect --json`: one line for each file. Every field is always there, so that `jq` needs no defaults."""

from collections.abc import Iterator
from typing import Any

import msgspec

from ingest.parsing.facts import Change, Diagnostic, Leaf, Path, Run

_encode = msgspec.json.Encoder().encode


class _Attribute(msgspec.Struct, gc=False):
    path: Path
    before: Any
    after: Any
    unknown: bool
    sensitive: bool
    forces_replacement: bool


def runs_line(file: str, runs: list[Run]) -> Iterator[bytes]:
    """The line in pieces, a change at a time: whole, that of a large plan would take more memory than its facts."""
    yield b'{"file":%b,"runs":[' % _encode(file)
    for place, run in enumerate(runs):
        yield b"," * bool(place) + _encode(_run(run)).removesuffix(b"}")
        for name, changes in ((b"changes", run.changes), (b"drift", run.drift)):
            yield b',"%b":[' % name
            for index, change in enumerate(changes):
                yield b"," * bool(index) + _encode(_change(change))
            yield b"]"
        yield b"}"
    yield b"]}\n"


def refusal_line(file: str, reason: str) -> bytes:
    return _encode({"file": file, "error": reason}) + b"\n"


def _run(run: Run) -> dict[str, object]:
    return {
        **_pick(run, "unit", "stage", "outcome", "complete", "incomplete", "mode", "tool", "tool_version", "providers"),
        "errors": [_error(error) for error in run.errors],
        "warnings": [_pick(warning, "summary", "detail", "address") for warning in run.warnings],
        "outputs": _attributes(run.outputs),
    }


def _change(change: Change) -> dict[str, object]:
    return {
        **_pick(change, "address", "action", "reason", "previous_address", "result", "seconds", "cause"),
        "attributes": _attributes(change.leaves),
    }


def _attributes(leaves: list[Leaf]) -> list[_Attribute]:
    return [
        _Attribute(
            leaf.path,
            leaf.before,
            leaf.after,
            leaf.unknown,
            leaf.sensitive or leaf.redacted or leaf.write_only,
            leaf.forces_replacement,
        )
        for leaf in leaves
    ]


def _error(error: Diagnostic) -> dict[str, object]:
    return _pick(error, "summary", "detail", "address", "provider", "file", "line", "category", "fingerprint", "clues")


def _pick(fact: Run | Change | Diagnostic, *fields: str) -> dict[str, object]:
    return {field: getattr(fact, field) for field in fields}
