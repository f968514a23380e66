"""The resource and provider of an error that has no `with` line."""

import re
from collections import defaultdict

from ingest.diagnosis.masking import flatten
from ingest.parsing.addresses import ADDRESS, implied_provider, without_keys
from ingest.parsing.facts import Diagnostic, Run

# The sentences in which core names the resource. A bare address could as well be a host name.
_NAMED = re.compile(
    r"(?:expanding the plan for|applying changes to|invalid value for|unknown value for|[Ee]rror decoding|"
    r"current state of|existing object to|after apply for|value for|\bResource(?: instance)?|^)"
    rf" ?\"?(?=(?:module|data)\.|[a-z\d]+_)({ADDRESS})"
)
_DECLARED = re.compile(r'(resource|data|ephemeral) "([\w-]+)" "([\w-]+)"')
_PROVIDER = re.compile(
    r"terraform-provider-([a-z\d-]+)"
    r'|\b[Pp]rovider[ \["]{1,3}(?:[\w.:-]+/){1,2}([\w-]+)'
    r'|\b[Pp]rovider[ .]"([\w-]+)"'
    r"|configuring (?:the )?Terraform (\w+) Provider"
)
_WITHOUT_RESOURCE = {"state_lock", "state_backend", "stale_plan", "init"}


def locate_errors(run: Run) -> None:
    for error in run.errors:
        error.address = error.address or _named_address(error)
    _place_on_unfinished(run)
    providers = {change.address: change.provider for change in run.changes} if run.errors else {}
    for error in run.errors:
        address = error.address or ""
        error.provider = (
            error.provider or providers.get(address) or implied_provider(address) or _named_provider(error) or None
        )


def _named_address(error: Diagnostic) -> str | None:
    named = _NAMED.search(flatten(error.detail)) or _NAMED.search(flatten(error.summary))
    return named[1] if named else None


def _named_provider(error: Diagnostic) -> str:
    named = _PROVIDER.search(flatten(f"{error.context} {error.summary} {error.detail}"))
    return named[named.lastindex or 0].lower() if named else ""


def _place_on_unfinished(run: Run) -> None:
    """Gives an error the one resource that started, never finished and is named by no other error."""
    named = {error.address for error in run.errors}
    unfinished = {change.address for change in run.changes if change.result == "failed"} - named
    by_block = defaultdict(list)
    for address in unfinished:
        by_block[tuple(without_keys(address).split(".")[-2:])].append(address)
    for error in run.errors:
        if not error.address and (block := _DECLARED.match(error.context)):
            mode, kind, name = block.groups()
            instances = by_block[kind, name]
            error.address = instances[0] if len(instances) == 1 else f"{mode}.{kind}.{name}".removeprefix("resource.")
    unfinished -= {error.address for error in run.errors}
    if len(unfinished) == 1:
        for error in run.errors:
            if not error.address and not error.context and error.category not in _WITHOUT_RESOURCE:
                error.address = next(iter(unfinished))
