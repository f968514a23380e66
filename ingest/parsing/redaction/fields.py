"""The strings of a run that come from the upload: collecting them, and putting others in their place."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any

from ingest.parsing.addresses import attribute_name, without_keys
from ingest.parsing.facts import Change, Diagnostic, Leaf, Run

# The other text fields hold the tools' own words, versions, or what diagnosis derives after redaction.
_FREE_TEXT: dict[type, tuple[str, ...]] = {
    Run: ("unit", "incomplete", "plan_incomplete"),
    Change: ("address", "previous_address", "remote_id"),
    Diagnostic: ("summary", "detail", "address", "file", "context", "trace", "response"),
}
_PLAIN_KEY = re.compile(r'\["([a-z_-]{1,15})"\]')


def leaf_lists(run: Run) -> list[list[Leaf]]:
    return [run.outputs, *(change.leaves for change in chain(run.changes, run.drift))]


def collect_strings(runs: list[Run]) -> list[str]:
    """The distinct strings of the runs, map keys among them."""
    leaves = [leaf for run in runs for leaves in leaf_lists(run) for leaf in leaves]
    values = [getattr(fact, field) for run in runs for fact in _facts(run) for field in _FREE_TEXT[type(fact)]]
    values += [run.refreshed for run in runs]
    values += chain.from_iterable({leaf.path: None for leaf in leaves})
    values += [leaf.before for leaf in leaves]
    values += [leaf.after for leaf in leaves]
    strings: dict[str, None] = {}
    # A level of nesting at a time, which takes no call for each value.
    while values:
        strings |= {value: None for value in values if type(value) is str}
        nested = [value for value in values if type(value) is dict or type(value) is list]
        values = [*chain(*nested), *chain(*[value.values() for value in nested if type(value) is dict])]
    return list(strings)


def configured_names(run: Run) -> set[str]:
    """The names of the run's unit, modules, resources and attributes, and the instance keys that are plain words."""
    addresses = {*run.refreshed, *(change.address for change in run.changes)}
    attributes = {leaf.path[0] for leaves in leaf_lists(run) for leaf in leaves if leaf.path}
    keys = _PLAIN_KEY.findall("\n".join(addresses))
    return {run.unit, *map(without_keys, addresses), *keys, *map(str, attributes)}


def rewrite_strings(run: Run, rewritten: Mapping[str, str]) -> None:
    """Replaces each string that `rewritten` has, and flags the leaves whose values hold one."""

    def rewrite(value: Any) -> Any:
        return map_strings(value, lambda text: rewritten.get(text, text))

    def is_touched(value: Any) -> bool:
        if type(value) is str:
            return value in rewritten
        members = chain(value, value.values()) if type(value) is dict else value if type(value) is list else ()
        return any(map(is_touched, members))

    for fact in _facts(run):
        for field in _FREE_TEXT[type(fact)]:
            if (text := getattr(fact, field)) in rewritten:
                setattr(fact, field, rewritten[text])
    run.refreshed = rewrite(run.refreshed)
    for causes, leaves in [({}, run.outputs), *((c.causes, c.leaves) for c in chain(run.changes, run.drift))]:
        for leaf in leaves:
            if is_touched(leaf.before) or is_touched(leaf.after):
                leaf.before, leaf.after = rewrite(leaf.before), rewrite(leaf.after)
                leaf.redacted = not leaf.sensitive
            if not rewritten.keys().isdisjoint(leaf.path):
                attribute, leaf.path = attribute_name(leaf.attribute), tuple(map(rewrite, leaf.path))
                if attribute in causes:
                    causes[attribute_name(leaf.attribute)] = causes.pop(attribute)


def map_strings(value: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {rewrite(name): map_strings(member, rewrite) for name, member in value.items()}
    if isinstance(value, list):
        return [map_strings(member, rewrite) for member in value]
    return rewrite(value) if isinstance(value, str) else value


def _facts(run: Run) -> Iterator[Run | Change | Diagnostic]:
    return chain([run], run.changes, run.drift, run.errors, run.warnings)
