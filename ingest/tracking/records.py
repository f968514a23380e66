"""What goes into the tracker and what comes out."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from ingest.parsing.facts import Action, Diagnostic, Leaf, Run

Kind = Literal["perpetual", "drift", "unapplied", "error"]
EventType = Literal["opened", "confirmed", "resolved", "reopened", "withdrawn", "flagged"]
Flag = Literal[
    "possible_orphan", "partial_apply", "clears_on_retry", "after_provider_upgrade", "regressed", "ownership_fight"
]
Verdict = Literal["perpetual", "suspected", "drift", "unapplied", "new"]


class Step(Struct):
    """A run with its place in a workspace's history. Ids follow the order of arrival, so they only ever name."""

    id: int
    upload: int
    run: Run
    started_at: datetime
    finished_at: datetime | None = None
    # The upload's revision where it has one, else its commit, else empty.
    commit: str = ""
    # On the tracked branch, and not for a pull request.
    tracked: bool = True
    overlaps_apply: bool = False


class Evidence(Struct, frozen=True):
    run: int
    # What the run showed, as a short phrase: "applied the change".
    shows: str


class Finding(Struct, omit_defaults=True):
    """One problem in one workspace."""

    # Unique in the workspace, and the same after every replay.
    key: str
    kind: Kind
    first_seen: datetime
    last_seen: datetime
    # Why this verdict, in one plain sentence.
    reason: str
    # When it last opened or came back.
    opened_at: datetime
    resolved_at: datetime | None = None
    # False only for a perpetual diff that is suspected.
    confirmed: bool = True
    # Less instance keys. For an error, that of its first resource, if it has one.
    address: str = ""
    addresses: list[str] = []
    resource_type: str = ""
    provider: str = ""
    flags: list[Flag] = []
    # The runs that prove it and the latest that showed it: a handful, however long it has stood.
    evidence: list[Evidence] = []
    times_seen: int = 1
    # The keys of the findings that it causes or is caused by.
    linked: list[str] = []

    # A diff: its attribute (empty for the whole resource) and what the latest plan showed for one instance.
    attribute: str = ""
    action: Action | None = None
    leaves: list[Leaf] = []
    remote_id: str = ""
    cause: str = ""

    # An error: its latest diagnostic.
    error: Diagnostic | None = None
    # A later plan showed the resource tainted, so it is in the state after all.
    tainted: bool = False
    # How often an apply at the same commit resolved it.
    cleared_by_retry: int = 0

    # Its provider's source, the versions it was seen on (in the order seen) and those in use when it was resolved.
    provider_source: str = ""
    provider_versions: list[str] = []
    tool_versions: list[str] = []
    resolved_on: str = ""
    resolved_on_tool: str = ""
    # With `after_provider_upgrade`: the old version and the new.
    upgrade: tuple[str, str] | None = None


class Event(Struct, frozen=True):
    key: str
    type: EventType
    # The finding's reason at that moment, what resolved it, or for "flagged" the flag's name.
    note: str = ""


class Judgement(Struct, frozen=True, omit_defaults=True):
    """The verdict on one attribute of one planned change."""

    address: str
    attribute: str
    verdict: Verdict
    # The finding behind it; empty for a new change.
    key: str = ""


class Tracked(Struct):
    """What one step changed and showed."""

    events: list[Event] = []
    judgements: list[Judgement] = []
    # The keys of the findings that this run showed.
    seen: list[str] = []
    # The versions in force, carried over from earlier runs where this log names none.
    providers: dict[str, str] = {}
    tool_version: str = ""
    # (provider source or tool, old version, new version)
    upgrades: list[tuple[str, str, str]] = []
