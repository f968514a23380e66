"""Advice as data, so that the page, the email and the terminal say the same."""

from typing import Literal

from msgspec import Struct

from ingest.diagnosis.advice.hcl import pinned_provider


class Step(Struct, frozen=True):
    # Plain text: it may quote the log, so it is never markup.
    text: str
    code: str = ""
    language: Literal["hcl", "shell", ""] = ""
    warning: bool = False


class Advice(Struct, frozen=True):
    summary: str
    steps: list[Step]


def pin_provider(source: str, upgrade: tuple[str, str] | None) -> list[Step]:
    if not upgrade:
        return []
    old, new = upgrade
    text = (
        f"This was first seen after {source or 'the provider'} went from {old} to {new}. Read the changelog, or pin "
        f"{old} and run init -upgrade. An older version may refuse a state that the newer one has written."
    )
    return [Step(text, pinned_provider(source, old), "hcl") if source else Step(text)]
