"""Advice as data, so that the page, the email and the terminal say the same."""

from typing import Literal

from msgspec import Struct


class Step(Struct, frozen=True):
    # Plain text: it may quote the log, so it is never markup.
    text: str
    code: str = ""
    language: Literal["hcl", "shell", ""] = ""
    warning: bool = False


class Advice(Struct, frozen=True):
    summary: str
    steps: list[Step]
