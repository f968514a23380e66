"""Each verdict in words: why it was given, and what each of its runs showed."""

from ingest.parsing.addresses import without_keys
from ingest.parsing.facts import Action, Diagnostic
from ingest.tracking.diffs import CREATE, Diff
from ingest.tracking.memory import WHOLE, Basis, Ruling
from ingest.tracking.records import Evidence

_REASONS: dict[Basis, str] = {
    "came_back": "An apply completed {change}, and the next plan showed it again",
    "never_held": "{Subject} has not held since it was written, and {change} came back after an apply failed on it",
    "takes_turns": "This resource and {other} take turns undoing each other at one commit, so {change} keeps returning",
    "did_not_hold": "{Subject} did not hold in the first plan after the apply that wrote it, which may be a hand edit",
    "returned": "{Change} was perpetual before and is back, but no apply has tried it again yet",
    "was_clean": "{Subject} was clean in an earlier plan at this commit, and has since been {edited} outside the tool",
    "overwritten": "{Subject} held after the apply that last wrote it, and has since been {edited} outside the tool",
    "reported": "The tool found {subject} {edited} outside it",
    "stood": "{Change} stood in two plans in a row, and no apply has completed it",
}
# What each run in a ruling's proof showed.
_SHOWS: dict[Basis, tuple[str, ...]] = {
    "came_back": ("applied the change", "showed the same change"),
    "never_held": ("wrote the value", "failed to write it again", "showed the same change"),
    "takes_turns": ("applied one side", "applied the other side", "applied the first again", "showed the other again"),
    "did_not_hold": ("wrote the value", "showed that it did not hold"),
    "returned": ("last showed it as perpetual", "showed it again"),
    "was_clean": ("found it clean", "showed the change"),
    "overwritten": ("wrote the value", "showed that it was lost"),
    "reported": ("found it changed outside",),
    "stood": ("showed the change", "showed it again"),
}
_CHANGES: dict[Action, str] = {
    "create": "the creation",
    "update": "the update",
    "replace": "the replacement",
    "delete": "the deletion",
    "move": "the move",
    "import": "the import",
    "forget": "the removal from state",
}


def explain_change(ruling: Ruling, diff: Diff, *, has_commit: bool) -> str:
    if diff.attribute == WHOLE:
        subject, change = "the resource", f"{_CHANGES[diff.change.action]} of this resource"
    else:
        subject, change = f"the value of {diff.attribute}", f"the change to {diff.attribute}"
    reason = _REASONS[ruling.basis].format(
        subject=subject,
        Subject=_capitalise(subject),
        change=change,
        Change=_capitalise(change),
        edited="deleted" if diff.aim == CREATE else "changed",
        other=without_keys(ruling.other) or "another",
    )
    if not has_commit and ruling.verdict in ("suspected", "unapplied"):
        gain = "a hand edit from a merged change" if diff.aim.exact else "whether this is the same change each time"
        reason += f"; a commit sent with each upload would tell {gain}"
    return f"{reason}."


def cite_change(ruling: Ruling, latest: int) -> list[Evidence]:
    evidence = [Evidence(*cited) for cited in zip(ruling.proof, _SHOWS[ruling.basis], strict=True)]
    if latest in ruling.proof:
        return evidence
    return [*evidence, Evidence(latest, "showed it most recently")]


def explain_error(error: Diagnostic, stage: str, addresses: list[str]) -> str:
    where = f" on {len(addresses)} resources" if len(addresses) > 1 else f" on {addresses[0]}" if addresses else ""
    summary = " ".join(error.summary.split()).rstrip(".!")
    return f"The {stage} failed{where}: {summary if len(summary) <= 200 else summary[:199] + '…'}."


def _capitalise(text: str) -> str:
    return text[0].upper() + text[1:]
