"""`inspect --json`: one line for each file. Every field is always there, so that `jq` needs no defaults."""

from collections.abc import Iterator

import msgspec

from ingest.parsing.facts import Change, Diagnostic, Run

_encode = msgspec.json.Encoder().encode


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
        "unit": run.unit,
        "stage": run.stage,
        "outcome": run.outcome,
        "complete": run.complete,
        "incomplete": run.incomplete,
        "providers": run.providers,
        "errors": [_error(error) for error in run.errors],
    }


def _change(change: Change) -> dict[str, object]:
    return {
        "address": change.address,
        "action": change.action,
        "result": change.result,
        "cause": change.cause,
        "attributes": [
            {
                "path": leaf.path,
                "before": leaf.before,
                "after": leaf.after,
                "unknown": leaf.unknown,
                "sensitive": leaf.sensitive or leaf.redacted or leaf.write_only,
                "forces_replacement": leaf.forces_replacement,
            }
            for leaf in change.leaves
        ],
    }


def _error(error: Diagnostic) -> dict[str, object]:
    return {
        "summary": error.summary,
        "detail": error.detail,
        "address": error.address,
        "provider": error.provider,
        "category": error.category,
        "fingerprint": error.fingerprint,
    }
