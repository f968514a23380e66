"""The rules for a change that comes back after an apply."""

from ingest.parsing.identity import by_attribute, heading, origin
from ingest.tracking import written
from ingest.tracking.cases import Case
from ingest.tracking.diffs import CREATE
from ingest.tracking.drift import was_clean
from ingest.tracking.memory import Ruling, look_up


def stays_confirmed(case: Case) -> Ruling | None:
    known = case.continued
    return known.ruling if known and known.verdict == "perpetual" else None


def was_tried(case: Case) -> Ruling | None:
    """An apply tried the change, and here it is again."""
    attempt, diff, known = case.attempt, case.diff, case.continued
    if attempt is None or not attempt.tried:
        return None
    same_commit = attempt.commit == case.commit
    suspected = known if known and known.verdict == "suspected" else None
    same = attempt.aim.matches(diff.aim, same_commit=same_commit)
    # Without values, or with other parts of the same block, it is only likely the same change: once is not proof.
    if not case.plan.run.shows_values and diff.change.action in ("update", "replace"):
        same = same and suspected is not None
    elif diff.compound and same_commit and suspected:
        same = same or written.wants_nothing_new(written.last_written(case.memory, diff), diff)
    if not same:
        return None
    if attempt.failed:
        return Ruling("never_held", (suspected.ruling.proof[0], attempt.run, case.plan.id)) if suspected else None
    return Ruling("came_back", (attempt.run, case.plan.id))


def stays_suspected(case: Case) -> Ruling | None:
    known = case.continued
    return known.ruling if known and known.verdict == "suspected" else None


def did_not_hold(case: Case) -> Ruling | None:
    """The first plan after an apply contradicts what it wrote."""
    write, diff = case.fresh_write, case.diff
    if write is None or diff.change.action == "delete":
        return None
    value = written.last_written(case.memory, diff)
    restored = value and value.run == write.run and written.is_restored(value, diff)
    if diff.aim == CREATE or restored or _undoes_report(case):
        contradicts = True
    else:
        moved_on = case.only_wanted_moved or (value and written.is_superseded(value, diff))
        contradicts = write.commit == case.commit and (diff.vague or not moved_on)
    return Ruling("did_not_hold", (write.run, case.plan.id), written_at=write.commit) if contradicts else None


def _undoes_report(case: Case) -> bool:
    """Whether it heads back to what the state held, which shows a value that was unknown when it was written."""
    reported = by_attribute(case.report.leaves).get(case.diff.attribute) if case.report else None
    return bool(reported and case.diff.leaves and origin(reported) == heading(case.diff.leaves))


def returned(case: Case) -> Ruling | None:
    """A perpetual diff that had ended is back, with nothing to show that it was done outside."""
    ended = look_up(case.memory.ended, case.diff.address, case.diff.attribute)
    if ended is None or not ended.aim.matches(case.diff.aim, same_commit=ended.commit == case.commit):
        return None
    return was_clean(case) or Ruling("returned", (ended.run, case.plan.id))
