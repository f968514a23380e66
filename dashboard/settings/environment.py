"""Reads settings from the environment. A bad value stops start-up with the variable's name."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.validators import EmailValidator

T = TypeVar("T")


def setting(name: str, parse: Callable[[str], T], default: str = "") -> T:
    """The value of NAME, or the contents of the file that NAME_FILE names. Empty counts as unset."""
    try:
        file = os.environ.get(f"{name}_FILE")
        text = Path(file).read_text(encoding="utf-8") if file else os.environ.get(name, "")
        return parse(text.strip() or default)
    except (ValueError, OSError) as error:
        raise ImproperlyConfigured(f"{name}: {error}") from None


def boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError(f"write true or false, not {text!r}")
    return text.lower() == "true"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"write a whole number above 0, not {text!r}")
    return int(text)


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(f"write one of {', '.join(choices)}, not {text!r}")
        return text

    return parse


def comma_separated(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def email_addresses(text: str) -> list[str]:
    addresses = comma_separated(text)
    for address in addresses:
        try:
            EmailValidator()(address)
        except ValidationError:
            raise ValueError(f"{address!r} is not an email address; separate addresses with commas") from None
    return addresses


def redaction_patterns(text: str) -> list[str]:
    patterns = [line for line in text.splitlines() if line.strip()]
    if patterns:
        from ingest.parsing.redaction import check_pattern

        for pattern in patterns:
            check_pattern(pattern)
    return patterns


def url_with(*schemes: str) -> Callable[[str], str]:
    """Accepts a URL of one of the schemes, or nothing. The refusal never quotes it, as it may hold a password."""

    def parse(text: str) -> str:
        try:
            parts = urlsplit(text)
            valid = parts.scheme in schemes and parts.port != 0
        except ValueError:
            valid = False
        if text and not valid:
            raise ValueError(f"write a URL such as {schemes[0]}://host, with any password percent-encoded")
        return text

    return parse


def public_url(text: str) -> str:
    parts = urlsplit(url_with("https", "http")(text))
    if not parts.hostname or parts.path.strip("/") or parts.query or parts.username:
        raise ValueError("write only a scheme, a host and maybe a port, such as https://driftboard.example.com")
    return f"{parts.scheme}://{parts.netloc}"


def database(text: str) -> dict[str, object]:
    return dict(environ.Env.db_url_config(text)) if url_with("postgres", "postgresql")(text) else {}


def mail_server(text: str) -> dict[str, object]:
    return dict(environ.Env.email_url_config(url_with("smtp", "smtps", "smtp+tls", "smtp+ssl", "consolemail")(text)))
