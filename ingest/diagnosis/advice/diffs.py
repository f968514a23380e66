"""Advice on perpetual diffs, drift and unapplied changes."""

from collections.abc import Collection, Sequence

from ingest.diagnosis.advice.steps import Advice, Step
from ingest.diagnosis.catalogue import CAUSES
from ingest.parsing.facts import Action, Leaf


def advise_diff(
    cause: str,
    *,
    address: str,
    attribute: str,
    leaves: Sequence[Leaf],
    action: Action | None,
    flags: Collection[str] = (),
    confirmed: bool = True,
    upgrade: tuple[str, str] | None = None,
    provider_source: str = "",
) -> Advice:
    """For a perpetual diff. The flag `ownership_fight` brings advice of its own."""
    return Advice(CAUSES[cause].explanation, [Step(CAUSES[cause].remedy)])


def advise_drift(
    *, address: str, attribute: str, leaves: Sequence[Leaf], action: Action | None, flags: Collection[str] = ()
) -> Advice:
    return Advice(f"{address} was changed outside this workspace.", [Step("Apply to undo the change.")])


def advise_unapplied(*, address: str, action: Action | None, failing: bool = False) -> Advice:
    """`failing` says that an error finding is linked to the change."""
    return Advice(f"The change to {address} has not been applied.", [Step("Apply it, or revert it.")])
