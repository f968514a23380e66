"""The rules that give each diff of a plan its verdict. The first that applies wins."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from ingest.parsing.facts import Change, Leaf
from ingest.tracking import written
from ingest.tracking.baselines import last_clean
from ingest.tracking.diffs import CREATE, Diff, is_noise
from ingest.tracking.memory import WHOLE, Attempt, Memory, Ruling, Standing, look_up
from ingest.tracking.moment import Moment, Plan

NEW = Ruling("new")


class Case(Struct, gc=False):
    """A diff, with what is known of it."""

    memory: Memory
    plan: Plan
    commit: str
    diff: Diff
    # The change that stood on its attribute before this plan.
    previous: Standing | None
    # What the tool reports as changed outside on its resource.
    report: Change | None
    ruling: Ruling = NEW

    @property
    def attempt(self) -> Attempt | None:
        return look_up(self.memory.attempts, self.diff.address, self.diff.attribute)

    @property
    def continued(self) -> Standing | None:
        """The previous change, if nothing shows this one to be another."""
        if self.previous is None:
            return None
        # At one commit a block is heading to one value, though the parts in which the remote differs may vary.
        same_block = self.diff.compound and self.previous.commit == self.commit and self.previous.recurs
        return self.previous if same_block or self.previous.aim.outline == self.diff.aim.outline else None

    @property
    def only_wanted_moved(self) -> bool:
        value = written.last_written(self.memory, self.diff)
        return value is not None and written.still_holds(value, self.diff)


Rule = Callable[[Case], Ruling | None]


def judge(moment: Moment, plan: Plan, diffs: Iterable[Diff]) -> list[Case]:
    """Changes nothing."""
    memory, commit = moment.memory, moment.commit
    reports = {change.address: change for change in plan.run.drift}
    cases = [
        Case(
            memory,
            plan,
            commit,
            diff,
            look_up(memory.standing, diff.address, diff.attribute),
            reports.get(diff.address),
        )
        for diff in diffs
    ]
    for case in cases:
        case.ruling = _first(case, (_stood,) if case.diff.deliberate else _RULES)
    _follow_leaders(cases, tracked=moment.step.tracked)
    return cases


def _first(case: Case, rules: Iterable[Rule]) -> Ruling:
    return next((ruling for rule in rules if (ruling := rule(case))), NEW)


# Perpetual


def _stays_confirmed(case: Case) -> Ruling | None:
    known = case.continued
    return known.ruling if known and known.verdict == "perpetual" else None


def _was_tried(case: Case) -> Ruling | None:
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
        same = same or not case.only_wanted_moved
    if not same:
        return None
    if attempt.failed:
        return Ruling("never_held", (suspected.ruling.proof[0], attempt.run, case.plan.id)) if suspected else None
    return Ruling("came_back", (attempt.run, case.plan.id))


def _stays_suspected(case: Case) -> Ruling | None:
    known = case.continued
    return known.ruling if known and known.verdict == "suspected" else None


def _did_not_hold(case: Case) -> Ruling | None:
    """The first plan after an apply contradicts what it wrote."""
    write, diff = _fresh_write(case), case.diff
    if write is None or diff.change.action == "delete":
        return None
    value = written.last_written(case.memory, diff)
    if diff.aim == CREATE or (value and value.run == write.run and written.is_restored(value, diff)):
        contradicts = True
    else:
        new_each_time = diff.aim.exact != diff.aim.outline
        contradicts = write.commit == case.commit and (new_each_time or not case.only_wanted_moved)
    return Ruling("did_not_hold", (write.run, case.plan.id), written_at=write.commit) if contradicts else None


def _fresh_write(case: Case) -> Attempt | None:
    """The write to this attribute that no complete plan has followed yet."""
    attempts = case.memory.attempts.get(case.diff.address, {})
    if case.diff.aim == CREATE:
        write = attempts.get(WHOLE)
        return write if write and write.aim.outline in ("create", "replace") and not write.failed else None
    names = sorted(attempts) if case.diff.attribute == WHOLE else (case.diff.attribute, WHOLE)
    return next((attempts[name] for name in names if name in attempts and not attempts[name].failed), None)


def _returned(case: Case) -> Ruling | None:
    """A perpetual diff that had ended is back, with nothing to show that it was done outside."""
    ended = look_up(case.memory.ended, case.diff.address, case.diff.attribute)
    if ended is None or not ended.aim.matches(case.diff.aim, same_commit=ended.commit == case.commit):
        return None
    return _was_clean(case) or Ruling("returned", (ended.run, case.plan.id))


# Drift


def _stays_drift(case: Case) -> Ruling | None:
    known = case.previous
    if known is None or known.verdict != "drift" or case.diff.change.action == "delete":
        return None
    same_edit = case.diff.attribute != WHOLE and known.origin == case.diff.origin
    return known.ruling if case.continued or same_edit or known.commit == case.commit else None


def _undoes_outside_change(case: Case) -> Ruling | None:
    diff, known = case.diff, case.continued
    if diff.change.action == "delete" or diff.change.importing or case.only_wanted_moved:
        return None
    # The remote is as it was when this was found to be no drift, whatever a failed apply has since saved in the state.
    if known and known.origin == diff.origin:
        return None
    if diff.aim == CREATE and not _existed(case):
        return None
    return _was_clean(case) or _was_overwritten(case) or _is_reported(case)


def _existed(case: Case) -> bool:
    """False for a resource that a data source has only just added to a `for_each`."""
    refreshed, address = case.plan.run.refreshed, case.diff.address
    if not refreshed or address in refreshed or case.report:
        return True
    return address in case.memory.resources and _was_clean(case) is not None


def _was_clean(case: Case) -> Ruling | None:
    clean = last_clean(case.memory, case.commit, case.diff.address, case.diff.attribute)
    return None if clean is None else Ruling("was_clean", (clean, case.plan.id))


def _was_overwritten(case: Case) -> Ruling | None:
    """Its value is no longer what was last written and seen to hold."""
    diff = case.diff
    if _fresh_write(case):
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


# Unapplied


def _stood(case: Case) -> Ruling | None:
    """The plan before this one showed it too. A completed apply would have cleared that record."""
    known = case.continued
    if known is None or known.verdict not in ("new", "unapplied"):
        return None
    if known.verdict == "unapplied":
        return known.ruling
    if known.run == case.plan.id or not known.aim.matches(case.diff.aim, same_commit=known.commit == case.commit):
        return None
    return Ruling("stood", (known.run, case.plan.id))


_RULES: tuple[Rule, ...] = (
    _stays_confirmed,
    _was_tried,
    _stays_suspected,
    _did_not_hold,
    _stays_drift,
    _returned,
    _undoes_outside_change,
    _stood,
)


def _follow_leaders(cases: list[Case], *, tracked: bool) -> None:
    """A diff of unknowns alone has no verdict of its own to go by, so it goes by the changes that could cause it."""
    leaders = [case for case in cases if not case.diff.dependent or case.ruling.verdict == "perpetual"]
    unsettling = [case for case in leaders if _leaves_unknowns(case.diff.change)]
    recurring = [case for case in unsettling if case.ruling.verdict in ("perpetual", "suspected")]
    explained = bool(leaders) and not any(case.ruling.verdict == "drift" for case in leaders)
    for case in cases:
        if not case.diff.dependent or case.diff.deliberate:
            continue
        if explained and case.ruling.basis == "was_clean" and not _stays_drift(case):
            case.ruling = _first(case, (_stood,))
        followed = case.continued is not None and case.continued.ruling.basis == "follows"
        no_other_cause = tracked and len(recurring) == len(unsettling)
        if recurring and case.ruling.verdict in ("new", "unapplied") and (followed or no_other_cause):
            case.ruling = Ruling("follows", other=recurring[0].diff.address)


def _leaves_unknowns(change: Change) -> bool:
    return change.action in ("create", "replace") or any(leaf.unknown for leaf in change.leaves)
