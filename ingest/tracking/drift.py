"""The rules for a change that undoes something done outside the tool."""

from ingest.parsing.facts import Leaf
from ingest.tracking import written
from ingest.tracking.baselines import last_clean
from ingest.tracking.cases import Case
from ingest.tracking.diffs import CREATE, is_noise
from ingest.tracking.memory import WHOLE, Ruling


def stays_drift(case: Case) -> Ruling | None:
    known = case.previous
    if known is None or known.verdict != "drift" or case.diff.change.action == "delete":
        return None
    same_edit = case.diff.attribute != WHOLE and known.origin == case.diff.origin
    return known.ruling if case.continued or same_edit or known.commit == case.commit else None


def undoes_outside_change(case: Case) -> Ruling | None:
    diff, known = case.diff, case.continued
    if diff.change.action == "delete" or diff.change.importing or case.only_wanted_moved:
        return None
    # The remote is as it was when this was found to be no drift, whatever a failed apply has since saved in the state.
    if known and known.origin == diff.origin:
        return None
    if diff.aim == CREATE and not _existed(case):
        return None
    return was_clean(case) or _was_overwritten(case) or _is_reported(case)


def _existed(case: Case) -> bool:
    """False for a resource that a data source has only just added to a `for_each`."""
    refreshed, address = case.plan.run.refreshed, case.diff.address
    if not refreshed or address in refreshed or case.report:
        return True
    return address in case.memory.resources and was_clean(case) is not None


def was_clean(case: Case) -> Ruling | None:
    clean = last_clean(case.memory, case.commit, case.diff.address, case.diff.attribute)
    return None if clean is None else Ruling("was_clean", (clean, case.plan.id))


def _was_overwritten(case: Case) -> Ruling | None:
    """Its value is no longer what was last written and seen to hold."""
    diff = case.diff
    if case.fresh_write:
        return None
    if diff.aim == CREATE:
        resource = case.memory.resources.get(diff.address)
        write = resource.created if resource else None
    else:
        value = written.last_written(case.memory, diff)
        write = value.run if value and (written.is_restored(value, diff) or written.is_lost(value, diff)) else None
    return None if write is None else Ruling("overwritten", (write, case.plan.id))


def _is_reported(case: Case) -> Ruling | None:
    diff, report = case.diff, case.report
    if diff.aim == CREATE:
        # A text plan reports little, but a resource that it refreshes and then creates was in the state and is gone.
        reported = report is not None or diff.address in case.plan.run.refreshed
    elif case.plan.run.mode == "refresh_only":
        reported = True
    else:
        reported = report is not None and _overlap([leaf for leaf in report.leaves if not is_noise(leaf)], diff.leaves)
    return Ruling("reported", (case.plan.id,)) if reported else None


def _overlap(some: list[Leaf], others: list[Leaf]) -> bool:
    """Whether a leaf on one side is, or lies in, a leaf on the other. Indexes differ from diff to diff."""
    ours, theirs = ({tuple(s for s in leaf.path if isinstance(s, str)) for leaf in side} for side in (some, others))
    return any(
        keys[:length] in outer
        for inner, outer in ((ours, theirs), (theirs, ours))
        for keys in inner
        for length in range(1, len(keys) + 1)
    )
