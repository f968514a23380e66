"""From a planned change to the diffs that are judged: one per attribute, less those that only ride along."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ingest.parsing.facts import Change, Leaf, Run
from ingest.parsing.identity import by_attribute, heading, origin
from ingest.tracking.memory import WHOLE, Aim, PerAttribute, Standing

CREATE = Aim("create", "create")
# A change of which nothing more is known, as in a `-json` stream.
UNSEEN = Aim("", "unseen")

# Maps that a provider fills from others, and the maps that each repeats.
MIRRORS = {
    "tags_all": ("tags",),
    "terraform_labels": ("labels",),
    "effective_labels": ("labels", "terraform_labels"),
    "effective_annotations": ("annotations",),
}
# Attributes that providers compute anew on any change.
_COMPUTED = re.compile(
    r"(?:.*_)?(?:arn|etag|fingerprint)|id|output|version|version_id|latest_version|revision|generation|metadata|status"
    r"|self_link|last_modified.*|(?:last_)?updated?(?:_at|_time|_on)?"
)
_TIME_OR_UUID = re.compile(
    r"\d{4}-\d\d-\d\d[T _-]\d\d[:-]?\d\d(?:[:-]?\d\d)?(?:\.\d{1,9})?"
    r"|(?:\d\d? [A-Z][a-z]{2} \d{4} )?\b\d\d:\d\d(?::\d\d)?(?= ?(?:UTC|GMT|Z)\b)"
    r"|(?<!\d)(?:20\d{6}[T_-]?\d{4}(?:\d\d)?|1[5-9]\d{8}(?:\d{3})?)(?!\d)"
    r"|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
)
_DELIBERATE = ("replace_because_tainted", "replace_by_request")


class Diff(Struct, gc=False):
    """What a change does to one attribute, or to its resource as a whole."""

    change: Change
    attribute: str
    leaves: list[Leaf]
    aim: Aim
    origin: str = ""
    # Asked for, or bookkeeping: never drift or perpetual.
    deliberate: bool = False
    # It shows no value but unknowns, so it may only follow from a change to another resource.
    dependent: bool = False

    @property
    def address(self) -> str:
        return self.change.address

    @property
    def vague(self) -> bool:
        """Whether it heads to a value that is hidden, unknown, a time or a UUID."""
        return self.aim.exact != self.aim.outline

    @property
    def compound(self) -> bool:
        """Whether it shows only parts of a block, list or document."""
        return self.attribute != WHOLE and any(len(leaf.path) > leaf.depth for leaf in self.leaves)


def split_plan(run: Run, standing: PerAttribute[Standing]) -> list[Diff]:
    if run.mode == "refresh_only":
        changes = [undone for change in run.drift if (undone := _undo(change, run.shows_values))]
    else:
        changes = run.changes
    # A deposed object shares its address with the current one, whose change says more.
    diffs: dict[tuple[str, str], Diff] = {}
    for change in sorted(changes, key=lambda change: bool(change.deposed)):
        for diff in split_change(change, standing.get(change.address, {}), shown=run.shows_values):
            diff.deliberate |= run.mode == "destroy"
            diffs.setdefault((diff.address, diff.attribute), diff)
    return list(diffs.values())


def split_change(change: Change, standing: Mapping[str, Standing], *, shown: bool) -> list[Diff]:
    if change.action == "read":
        return []
    if change.deposed or change.action in ("move", "import", "forget"):
        return [_whole(change, f"{change.action} {change.deposed}", deliberate=True)]
    if change.action in ("create", "delete"):
        return [_whole(change, change.action)]

    attributes = by_attribute(change.leaves)
    if change.reason in _DELIBERATE:
        # It neither proves a perpetual diff nor ends one.
        known = [name for name in attributes if name in standing and standing[name].verdict == "perpetual"]
        kept = [_attribute(change, name, attributes[name]) for name in known]
        return [_whole(change, change.reason, deliberate=True), *kept]
    if not shown:
        return _assume_standing(change, standing) or [Diff(change, WHOLE, [], UNSEEN)]

    drivers = _find_drivers(change, attributes)
    # What has a finding does not go away because another change has joined it.
    names = [name for name in attributes if name in drivers or (name in standing and standing[name].key)]
    diffs = [_attribute(change, name, attributes[name]) for name in names]
    if not drivers or change.reason == "replace_by_triggers":
        diffs.append(Diff(change, WHOLE, [], Aim("", change.action), dependent=change.action == "replace"))
    return diffs


def is_noise(leaf: Leaf) -> bool:
    """Whether only the form changes: null against empty, or the layout of a document."""
    return leaf.reformatted or not (leaf.before or leaf.after or is_hidden(leaf))


def is_hidden(leaf: Leaf) -> bool:
    return leaf.unknown or leaf.sensitive or leaf.write_only


def _whole(change: Change, aim: str, *, deliberate: bool = False) -> Diff:
    return Diff(change, WHOLE, change.leaves, Aim(aim, aim), deliberate=deliberate)


def _attribute(change: Change, name: str, leaves: list[Leaf]) -> Diff:
    exact = heading(leaves)
    masked = [_mask(leaf) for leaf in leaves]
    outline = exact if masked == leaves else heading(masked)
    aim = Aim("" if any(map(is_hidden, leaves)) else exact, outline)
    return Diff(change, name, leaves, aim, origin(leaves), dependent=all(leaf.unknown for leaf in leaves))


def _mask(leaf: Leaf) -> Leaf:
    after = _mask_value(leaf.after)
    return leaf if after is leaf.after else replace(leaf, before=None, after=after)


def _mask_value(value: Any) -> Any:
    if not isinstance(value, str | int):
        return value
    masked, count = _TIME_OR_UUID.subn("*", str(value))
    return masked if count else value


def _assume_standing(change: Change, standing: Mapping[str, Standing]) -> list[Diff]:
    """A change that shows no values is taken for those that its resource already has, but as if they were hidden."""
    return [
        Diff(change, name, [], Aim("", known.aim.outline), known.origin)
        for name, known in sorted(standing.items())
        if name != WHOLE
    ]


def _find_drivers(change: Change, attributes: dict[str, list[Leaf]]) -> set[str]:
    """The attributes that a change is made for."""
    paths = {leaves[0].attribute for leaves in attributes.values()}
    own = {
        name: leaves
        for name, leaves in attributes.items()
        if not any((source, *leaves[0].attribute[1:]) in paths for source in MIRRORS.get(str(leaves[0].path[0]), ()))
    }
    if drivers := {name for name, leaves in own.items() if not all(_rides(leaf, change) for leaf in leaves)}:
        return drivers
    if change.action == "replace":
        # The one trigger that a text plan does not mark as forcing the replacement.
        return {name for name, leaves in own.items() if leaves[0].path[0] == "triggers_replace"}
    # Providers compute whole attributes, so an unknown inside one comes from the configuration.
    unknown = {name: leaves for name, leaves in own.items() if any(leaf.unknown for leaf in leaves)}
    configured = {name for name, leaves in unknown.items() if not _COMPUTED.fullmatch(str(leaves[0].path[0]))}
    return {name for name in configured if len(own[name][0].path) > 1} or configured or set(unknown or own)


def _rides(leaf: Leaf, change: Change) -> bool:
    if leaf.forces_replacement:
        return False
    if leaf.unknown or leaf.write_only:
        return True
    # A new object is planned without the defaults and blocks that the remote added to the old one.
    dropped = leaf.after is None and not leaf.sensitive and (not leaf.before or len(leaf.path) > leaf.depth)
    return change.action == "replace" and dropped


def _undo(drift: Change, shown: bool) -> Change | None:
    """The change that would undo what a refresh found, unless that is only noise."""
    if drift.action == "delete":
        return replace(drift, action="create", leaves=[])
    leaves = [replace(leaf, before=leaf.after, after=leaf.before) for leaf in drift.leaves if not is_noise(leaf)]
    return replace(drift, leaves=leaves) if shown and leaves else None
