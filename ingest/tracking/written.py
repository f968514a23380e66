"""What applies wrote, and how a diff stands to it."""

import re
from collections.abc import Iterable
from typing import Any
from zlib import crc32

from ingest.parsing.facts import Change, Leaf
from ingest.parsing.identity import by_attribute
from ingest.tracking.diffs import Diff, is_hidden
from ingest.tracking.memory import WHOLE, Memory, Resource, Value

_PUNCTUATION = re.compile(r"[\W_]+")


def remember_write(memory: Memory, change: Change, run: int, *, shown: bool) -> None:
    if not shown:
        memory.resources[change.address] = Resource()
        return
    created = change.action == "create"
    if created or change.address not in memory.resources:
        memory.resources[change.address] = Resource(created=run if created else None)
    values = memory.resources[change.address].values
    for name, leaves in by_attribute(change.leaves).items():
        values[name] = _to_value(leaves, run, values.get(name), created=created)


def forget_value(memory: Memory, address: str, attribute: str) -> None:
    if attribute == WHOLE:
        memory.resources.pop(address, None)
    elif address in memory.resources:
        memory.resources[address].values[attribute] = None


def last_written(memory: Memory, diff: Diff) -> Value | None:
    resource = memory.resources.get(diff.address)
    if resource is None or diff.attribute == WHOLE or not diff.leaves:
        return None
    if diff.attribute in resource.values:
        return resource.values[diff.attribute]
    # The map that holds this key may have been written as one unknown.
    if resource.created is None or resource.values.get(str(diff.leaves[0].path[0]), True) is None:
        return None
    return Value(resource.created)


def still_holds(value: Value, diff: Diff) -> bool:
    """Whether the remote has what was written, so that only the wanted value has moved."""
    written, remote, wanted = set(value.marks), _before(diff), _after(diff.leaves)
    if not remote and (value.partial or not wanted):
        return False
    # An API adds its defaults to a document, and they show only once something else in it changes.
    if any(leaf.encoded_at for leaf in diff.leaves) and (remote - wanted) & written and wanted - remote - written:
        return True
    return remote <= written and not (wanted and wanted <= written)


def wants_nothing_new(value: Value | None, diff: Diff) -> bool:
    """Whether the diff only puts in order what is there, or puts back what was written."""
    remote, wanted = _before(diff), _after(diff.leaves)
    return bool(wanted) and (wanted == remote or (value is not None and wanted <= set(value.marks)))


def is_restored(value: Value, diff: Diff) -> bool:
    """Whether the diff heads back to what was written."""
    if any(map(is_hidden, diff.leaves)):
        return False
    written, remote, wanted = set(value.marks), _before(diff), _after(diff.leaves)
    if not wanted:
        return bool(remote) and not written and not value.partial
    # A new member of a list may be made of scalars that the others have.
    return wanted <= written and written.isdisjoint(remote - wanted) and (not value.several or bool(remote - written))


def is_lost(value: Value, diff: Diff) -> bool:
    """Whether the remote has another value than was written, and not just the provider's spelling of it."""
    if _is_list(diff.leaves):
        remote = [_likeness(leaf.before) for leaf in diff.leaves if _is_set(leaf.before)]
    else:
        remote = [_likeness(diff.leaves[0].before)] if _is_scalar(diff.leaves) else []
    return bool(value.likenesses) and not set(remote).issubset(value.likenesses)


def is_superseded(value: Value, diff: Diff) -> bool:
    """Whether another value is wanted than was written, and not just another spelling of it."""
    wanted = _likeness(diff.leaves[0].after) if _is_scalar(diff.leaves) else 0
    return bool(wanted and value.likenesses) and wanted not in value.likenesses


def _to_value(leaves: list[Leaf], run: int, earlier: Value | None, *, created: bool) -> Value | None:
    marks = tuple(sorted(_after(leaves)))
    scalar = _is_scalar(leaves)
    partial = not (scalar or created) or any(is_hidden(leaf) and leaf.after is None for leaf in leaves)
    likenesses = _likenesses(leaves, earlier, created=created)
    if partial and not marks and not likenesses:
        return None
    several = not scalar and (not created or any(type(step) is int and step for leaf in leaves for step in leaf.path))
    return Value(run, marks, likenesses, partial, several)


def _likenesses(leaves: list[Leaf], earlier: Value | None, *, created: bool) -> tuple[int, ...]:
    """Of all that the attribute now holds, or else of nothing."""
    if _is_scalar(leaves) or (created and _is_list(leaves)):
        kept = set()
    elif _is_list(leaves) and earlier and earlier.likenesses:
        # An update shows only the members that come and go.
        kept = set(earlier.likenesses) - {_likeness(leaf.before) for leaf in leaves}
    else:
        return ()
    held = kept | {_likeness(leaf.after) for leaf in leaves if _is_set(leaf.after)}
    return () if 0 in held else tuple(sorted(held))


def _is_scalar(leaves: list[Leaf]) -> bool:
    return len(leaves) == 1 and len(leaves[0].path) == leaves[0].depth and not is_hidden(leaves[0])


def _is_list(leaves: list[Leaf]) -> bool:
    return all(
        len(leaf.path) == leaf.depth + 1 and type(leaf.path[-1]) is int and not is_hidden(leaf) for leaf in leaves
    )


def _before(diff: Diff) -> set[int]:
    return {_mark(leaf, leaf.before) for leaf in diff.leaves if _is_set(leaf.before)}


def _after(leaves: Iterable[Leaf]) -> set[int]:
    return {_mark(leaf, leaf.after) for leaf in leaves if _is_set(leaf.after)}


def _is_set(value: Any) -> bool:
    return value not in (None, "", [], {})


def _mark(leaf: Leaf, value: Any) -> int:
    # A text plan shows neither a list's true indexes nor the edges of a heredoc.
    keys = [step for step in leaf.path[leaf.depth :] if isinstance(step, str)]
    return crc32(repr((keys, value.strip() if isinstance(value, str) and "\n" in value else value)).encode())


def _likeness(value: Any) -> int:
    # Nothing is claimed of prose or documents, which providers rewrite in too many ways.
    if not _is_set(value) or isinstance(value, dict | list) or len(str(value).split()) > 1:
        return 0
    return crc32(_PUNCTUATION.sub("", str(value)).casefold().encode()) % 0xFFFF + 1
