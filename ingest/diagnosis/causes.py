"""Why a change would come back after every apply. In a plan, `before` is the remote's value and `after` the wanted."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from ingest.diagnosis.equivalence import are_equivalent, canonical, load_document, spell
from ingest.parsing.addresses import attribute_name
from ingest.parsing.facts import Change, Leaf, Path, Run

_EMPTY: tuple[Any, ...] = (None, "", [], {}, 0)
_SEPARATORS = re.compile(r"[\s,;]+")
_TIME_OR_UUID = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|\b20\d{12}\b|^1[5-9]\d{8}(?:\d{3})?$")


def name_causes(run: Run) -> None:
    for change in run.changes:
        if change.action == "create":
            change.cause = "recreated"
        elif change.action in ("update", "replace"):
            _name_causes(change)


def _name_causes(change: Change) -> None:
    attributes: dict[Path, list[Leaf]] = defaultdict(list)
    for leaf in change.leaves:
        attributes[leaf.attribute].append(leaf)
    causes = {path: _cause_of_attribute(leaves) for path, leaves in attributes.items()}
    change.causes = {attribute_name(path): cause for path, cause in causes.items()}
    if attributes:
        change.cause = causes[max(attributes, key=lambda path: _weight(attributes[path], causes[path]))]
    elif change.reason == "replace_by_triggers":
        change.cause = "always_changing"


def _weight(leaves: Sequence[Leaf], cause: str) -> tuple[bool, ...]:
    """How likely these leaves are to drive a change, rather than follow from it or ride along."""
    return (
        any(leaf.forces_replacement for leaf in leaves),
        not all(leaf.write_only for leaf in leaves),
        not all(leaf.unknown for leaf in leaves),
        cause != "empty_vs_null",
        cause != "sensitive",
    )


def _cause_of_attribute(leaves: list[Leaf]) -> str:
    if len(leaves) == 1:
        return _cause_of_leaf(leaves[0])
    leaves = [leaf for leaf in leaves if leaf.forces_replacement] or leaves
    known = [leaf for leaf in leaves if not leaf.unknown and not leaf.write_only]
    if not known:
        return _cause_of_leaf(leaves[0])
    visible = [leaf for leaf in known if not _is_hidden(leaf)]
    telling = [leaf for leaf in visible if not _only_emptiness(leaf.before, leaf.after)]
    if not telling:
        return "sensitive" if len(visible) < len(known) else "empty_vs_null"
    remaining = _cancel_moves(telling)
    if not remaining:
        if any(leaf.encoded_at for leaf in telling):
            return "encoding"
        if len(visible) < len(known):
            return "sensitive"
        return "empty_vs_null" if len(telling) < len(visible) else "ordering"
    return Counter(map(_cause_of_leaf, remaining)).most_common(1)[0][0]


def _cancel_moves(leaves: list[Leaf]) -> list[Leaf]:
    """What still differs once positions are ignored: a changed member of a set is printed as removed and added."""
    removed: dict[Path, list[Any]] = defaultdict(list)
    added: dict[Path, list[Any]] = defaultdict(list)
    for leaf in leaves:
        field = tuple(step for step in leaf.path if isinstance(step, str))
        _spread(leaf.before, field, removed)
        _spread(leaf.after, field, added)
    remaining = [leaf for leaf in leaves if leaf.reformatted]
    for field in removed | added:
        old, new = _without(removed[field], added[field]), _without(added[field], removed[field])
        old, new = (sorted(values, key=lambda value: spell(value).lower()) for values in (old, new))
        old, new = old + [None] * (len(new) - len(old)), new + [None] * (len(old) - len(new))
        remaining += [Leaf(field, before, after) for before, after in zip(old, new, strict=True)]
    return remaining


def _spread(value: Any, field: Path, into: dict[Path, list[Any]]) -> None:
    if isinstance(value, dict):
        for key, member in value.items():
            _spread(member, (*field, key), into)
    elif isinstance(value, list):
        for member in value:
            _spread(member, field, into)
    elif value not in _EMPTY:
        into[field].append(value)


def _without(values: list[Any], others: list[Any]) -> list[Any]:
    return list((Counter(values) - Counter(others)).elements())


def _is_hidden(leaf: Leaf) -> bool:
    return leaf.sensitive and leaf.before is None and leaf.after is None


def _only_emptiness(before: Any, after: Any) -> bool:
    return before in _EMPTY and after in _EMPTY and not (before is None and after is None)


def _cause_of_leaf(leaf: Leaf) -> str:
    if leaf.unknown:
        return "always_changing"
    if leaf.sensitive or leaf.write_only:
        return "sensitive"
    if leaf.reformatted:
        is_json = leaf.encoded_at or not isinstance(leaf.before, str) or leaf.before.lstrip().startswith(("{", "["))
        return "encoding" if is_json else "whitespace"
    if leaf.before is None and leaf.after is None:
        return "empty_vs_null"
    if leaf.before in _EMPTY and leaf.after in _EMPTY:
        return "empty_vs_null"
    if leaf.before in (None, "", [], {}):
        return "not_persisted"
    if leaf.after in (None, "", [], {}):
        return "server_default"
    before, after = spell(leaf.before), spell(leaf.after)
    if leaf.encoded_at and canonical(leaf.before) == canonical(leaf.after):
        return "encoding"
    return next((cause for cause, holds in COMPARISONS if holds(before, after)), "value_overridden")


def _same_but_for_whitespace(before: str, after: str) -> bool:
    return before != after and before.split() == after.split()


def _same_document(before: str, after: str) -> bool:
    document = load_document(before)
    return document is not None and canonical(document) == canonical(load_document(after))


def _same_but_for_spacing(before: str, after: str) -> bool:
    return before != after and "".join(before.split()) == "".join(after.split())


def _same_but_for_case(before: str, after: str) -> bool:
    return before != after and before.casefold() == after.casefold()


def _same_words(before: str, after: str) -> bool:
    return before != after and sorted(_SEPARATORS.split(before)) == sorted(_SEPARATORS.split(after))


def _both_moments(before: str, after: str) -> bool:
    return all(len(text) < 200 and _TIME_OR_UUID.search(text) for text in (before, after))


COMPARISONS: tuple[tuple[str, Callable[[str, str], bool]], ...] = (
    ("whitespace", _same_but_for_whitespace),
    ("encoding", _same_document),
    ("whitespace", _same_but_for_spacing),
    ("letter_case", _same_but_for_case),
    ("ordering", _same_words),
    ("equivalent_value", are_equivalent),
    ("always_changing", _both_moments),
)
