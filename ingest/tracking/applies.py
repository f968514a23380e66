"""What an apply teaches: what it wrote and tried, for the next plan to pass judgement on."""

from msgspec import Struct

from ingest.parsing.facts import Change, Run
from ingest.tracking import baselines, turns, versions, written
from ingest.tracking.changes import update_findings
from ingest.tracking.diffs import CREATE, Diff, split_change
from ingest.tracking.memory import WHOLE, Aim, Attempt, Memory, look_up
from ingest.tracking.moment import Moment
from ingest.tracking.saved_plans import Taken

_REPLACE = Aim("", "replace")


class Work(Struct, frozen=True):
    """A change that an apply began."""

    # As planned or, where no plan has it, as the progress lines show it.
    change: Change
    shown: bool
    completed: bool
    failed_step: str | None = None


def list_work(run: Run, taken: Taken | None) -> list[Work]:
    work = {
        (change.address, change.deposed): Work(change, False, change.result == "completed", change.failed_step)
        for change in run.changes
        if change.result in ("completed", "failed")
    }
    if taken is None:
        return list(work.values())
    shown = taken.plan.run.shows_values
    for planned in taken.plan.run.changes:
        place = (planned.address, planned.deposed)
        if taken.matches and run.outcome == "applied":
            work[place] = Work(planned, shown, completed=True)
        elif (done := work.get(place)) and planned.action in (done.change.action, "replace"):
            # Progress that shows only the delete of a replacement shows half of it.
            work[place] = Work(
                planned, shown, done.completed and done.change.action == planned.action, done.failed_step
            )
    return list(work.values())


def count_apply(moment: Moment, taken: Taken | None, work: list[Work]) -> None:
    memory = moment.memory
    work = [item for item in work if item.change.action != "read"]
    tried = []
    for item in work:
        change = item.change
        diffs = split_change(change, memory.standing.get(change.address, {}), shown=item.shown)
        # After a delete the resource is no longer what any plan found clean, even one at this commit.
        gone = change.action in ("delete", "forget") or (change.action == "replace" and not item.completed)
        baselines.discount(memory, change.address, except_at="" if gone and not change.deposed else moment.commit)
        if change.deposed:
            continue
        # Only a completed update is known to leave alone what earlier applies wrote.
        if not (item.completed and item.shown and change.action == "update"):
            memory.attempts.pop(change.address, None)
        if item.completed:
            tried += _remember_completed(
                moment, item, diffs, destroying=bool(taken and taken.plan.run.mode == "destroy")
            )
        else:
            _remember_failed(moment, item, diffs)
    if work:
        turns.remember_round(moment, taken.plan if taken else None, tried)
    unfinished = {item.change.address for item in work if not item.completed}
    for item in work:
        if item.change.address not in unfinished:
            _clear_standing(memory, item.change)
    update_findings(moment, [], set(), "An apply completed it.")


def _remember_completed(moment: Moment, item: Work, diffs: list[Diff], *, destroying: bool) -> list[Diff]:
    memory, change, run = moment.memory, item.change, moment.step.id
    attempts = memory.attempts.setdefault(change.address, {})
    if change.action == "replace":
        attempts[WHOLE] = Attempt(run, moment.commit, _REPLACE, tried=False)
    tried = [] if destroying else [diff for diff in diffs if _is_a_try(memory, diff)]
    names = {diff.attribute for diff in tried}
    for diff in diffs:
        known = look_up(memory.standing, diff.address, diff.attribute)
        if not diff.deliberate and not destroying:
            upgrade = known.upgrade if known else versions.fresh_upgrade(memory, change.provider)
            aim = known.aim if known and not item.shown and known.commit == moment.commit else diff.aim
            attempts[diff.attribute] = Attempt(run, moment.commit, aim, diff.attribute in names, upgrade=upgrade)
        memory.ended.get(diff.address, {}).pop(diff.attribute, None)

    memory.resources.pop(change.previous_address, None)
    if change.action in ("delete", "forget"):
        written.forget_value(memory, change.address, WHOLE)
        memory.ended.pop(change.address, None)
    elif change.action in ("create", "update", "replace"):
        written.remember_write(memory, change, run, shown=item.shown)
    return tried


def _is_a_try(memory: Memory, diff: Diff) -> bool:
    """A resource's first create writes its values but tries nothing."""
    known = look_up(memory.standing, diff.address, diff.attribute)
    first_create = diff.aim == CREATE and (known is None or known.verdict in ("new", "unapplied"))
    return not diff.deliberate and not first_create


def _remember_failed(moment: Moment, item: Work, diffs: list[Diff]) -> None:
    """A failure is a try only of a value that an earlier apply wrote, and that no plan saw hold."""
    memory = moment.memory
    for diff in diffs:
        known = look_up(memory.standing, diff.address, diff.attribute)
        if known is None or not known.key or known.verdict == "unapplied":
            written.forget_value(memory, diff.address, diff.attribute)  # it may have been written all the same
            continue
        same = known.aim.matches(diff.aim, same_commit=known.ruling.written_at == moment.commit)
        if same and known.ruling.basis == "did_not_hold" and item.failed_step and moment.step.run.errors:
            attempt = Attempt(moment.step.id, moment.commit, diff.aim, tried=True, failed=True)
            memory.attempts.setdefault(diff.address, {})[diff.attribute] = attempt
    if item.change.action in ("replace", "delete"):
        written.forget_value(memory, item.change.address, WHOLE)


def _clear_standing(memory: Memory, change: Change) -> None:
    """An apply ends drift and unapplied changes. It ends a perpetual diff only by removing its resource."""
    attributes = memory.standing.pop(change.address, {})
    removed = change.action in ("delete", "forget") and not change.deposed
    kept = {
        name: known
        for name, known in attributes.items()
        if known.recurs and (not removed or known.aim.exact == change.action)
    }
    if kept:
        memory.standing[change.address] = kept
