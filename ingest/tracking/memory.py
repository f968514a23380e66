"""What the tracker knows of a workspace between two runs.

It is stored after every run, so it holds digests rather than values, and nothing in it grows with the number of runs.
Runs are named by their step's id.
"""

from datetime import datetime
from typing import Literal, TypeVar

from msgspec import Struct, field

from ingest.tracking.records import Finding, Verdict

T = TypeVar("T")
# By address, then by attribute.
PerAttribute = dict[str, dict[str, T]]
# The attribute of a change to a resource as a whole, such as a create.
WHOLE = ""

# The rule behind a verdict.
Basis = Literal[
    "came_back", "never_held", "takes_turns", "did_not_hold", "returned", "was_clean", "overwritten", "reported",
    "stood", "follows", "new",
]  # fmt: skip

VERDICTS: dict[Basis, Verdict] = {
    "came_back": "perpetual",
    "never_held": "perpetual",
    "takes_turns": "perpetual",
    "did_not_hold": "suspected",
    "returned": "suspected",
    "was_clean": "drift",
    "overwritten": "drift",
    "reported": "drift",
    "stood": "unapplied",
    "follows": "new",
    "new": "new",
}


class Aim(Struct, frozen=True, array_like=True, gc=False):
    """Where a change is heading."""

    # Empty where the value is hidden or unknown.
    exact: str
    # The same, blind to what is hidden, unknown, a time or a UUID.
    outline: str

    def matches(self, other: "Aim", *, same_commit: bool) -> bool:
        """Whether the two are the same change."""
        return self.outline == other.outline if same_commit else self.exact == other.exact != ""


class Ruling(Struct, frozen=True, array_like=True, gc=False):
    basis: Basis
    # The runs that prove it, oldest first.
    proof: tuple[int, ...] = ()
    # The resource that it takes turns with, where that is known, or that it follows.
    other: str = ""
    # Where it did not hold: the commit of the apply that wrote it.
    written_at: str = ""

    @property
    def verdict(self) -> Verdict:
        return VERDICTS[self.basis]


class Standing(Struct, array_like=True, gc=False):
    """A change that the workspace's plans still show."""

    ruling: Ruling
    aim: Aim
    origin: str
    # The latest plan that showed it.
    run: int
    commit: str
    since: datetime
    # Its finding; empty if it has none.
    key: str
    # The provider upgrade with which it first appeared.
    upgrade: tuple[str, str] | None = None
    # It takes turns with another change, and the latest plan was the other's turn.
    resting: bool = False

    @property
    def verdict(self) -> Verdict:
        return self.ruling.verdict

    @property
    def recurs(self) -> bool:
        """Whether it is expected back, so that only a plan can end it."""
        return self.verdict in ("perpetual", "suspected") or self.ruling.basis == "follows"


class Attempt(Struct, frozen=True, array_like=True, gc=False):
    """A change that an apply made or tried to, and whether that counts as a try. The next plan tells how it went."""

    run: int
    commit: str
    aim: Aim
    tried: bool
    failed: bool = False
    upgrade: tuple[str, str] | None = None


class Value(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """What an apply wrote to an attribute."""

    run: int
    # A checksum of each scalar, with the keys that lead to it. Null has none.
    marks: tuple[int, ...] = ()
    # For a lone scalar, or each in a whole list of them: a checksum that its other spellings share.
    likenesses: tuple[int, ...] = ()
    # Whether the attribute holds more than the marks tell.
    partial: bool = False
    # Whether it is a list of several members, whose scalars the marks mix up.
    several: bool = False


class Resource(Struct, array_like=True):
    # None where the value is not known.
    values: dict[str, Value | None] = {}
    # The apply that created it, if its plan was shown: what that plan left out is null.
    created: int | None = None


class Baseline(Struct):
    """What the plans at one commit found clean: all that is not in `changed`, as of `run`."""

    commit: str
    run: int
    # The last plan in which each was clean, if there is one that still counts.
    changed: PerAttribute[int | None]


class Round(Struct):
    """The changes that one apply completed, by their outlines."""

    plan: int
    apply: int
    commit: str
    changes: PerAttribute[str]


class SavedPlan(Struct, frozen=True):
    """A plan that an apply may yet carry out."""

    run: int
    upload: int
    # As it was sent, so empty if it was not.
    commit: str
    tracked: bool
    # Whether its apply should count it: a tracked plan has been counted, and one that overlapped an apply never is.
    uncounted: bool


class Fault(Struct):
    """What it takes to resolve an open error."""

    in_apply: bool
    commit: str
    # The resources that it still holds up.
    outstanding: list[str]


class Versions(Struct):
    providers: dict[str, str] = {}
    tool: str = ""
    tool_version: str = ""
    # The old and new version of each provider whose upgrade is still news, and the commit that brought them.
    upgraded: dict[str, tuple[str, str]] = {}
    upgraded_at: str = ""
    # Whether a plan has run since.
    planned: bool = False


class Memory(Struct):
    # Open and resolved, by key.
    findings: dict[str, Finding] = {}
    # The keys of the open findings that are about changes.
    open_changes: list[str] = []
    # The open errors, by key.
    faults: dict[str, Fault] = {}
    # For a finding that is open again: what it was while resolved, to go back to if it is withdrawn.
    earlier_lives: dict[str, Finding] = {}

    standing: PerAttribute[Standing] = {}
    # Confirmed perpetual diffs that went away, as they last stood.
    ended: PerAttribute[Standing] = {}
    attempts: PerAttribute[Attempt] = {}
    resources: dict[str, Resource] = {}
    # Resources whose create may have left an object outside the state.
    orphans: list[str] = []

    # Each of these is short, and oldest first.
    baselines: list[Baseline] = []
    rounds: list[Round] = []
    saved_plans: list[SavedPlan] = []

    versions: Versions = field(default_factory=Versions)


def look_up(table: PerAttribute[T], address: str, attribute: str) -> T | None:
    return table[address].get(attribute) if address in table else None
