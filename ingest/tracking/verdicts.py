"""The rules that give each diff of a plan its verdict. The first that applies wins."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from ingest.parsing.facts import Change
from ingest.tracking import drift, perpetual
from ingest.tracking.cases import NEW, Case
from ingest.tracking.diffs import Diff
from ingest.tracking.memory import Ruling, look_up
from ingest.tracking.moment import Moment, Plan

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
    _doubt_commit(cases)
    _follow_leaders(cases, tracked=moment.step.tracked)
    return cases


def _first(case: Case, rules: Iterable[Rule]) -> Ruling:
    return next((ruling for rule in rules if (ruling := rule(case))), NEW)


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
    perpetual.stays_confirmed,
    perpetual.was_tried,
    perpetual.stays_suspected,
    perpetual.did_not_hold,
    drift.stays_drift,
    perpetual.returned,
    drift.undoes_outside_change,
    _stood,
)


def _doubt_commit(cases: list[Case]) -> None:
    """One commit is not always one configuration: a variable, a data source or `-replace` can differ from run to run.

    Beside a new change that shows this, the commit no longer vouches for values that cannot be compared.
    """
    moved = [case for case in cases if case.ruling == NEW and not case.diff.vague and not case.continued]
    if not moved:
        return
    unsettled = any(_leaves_unknowns(case.diff.change) for case in moved)
    for case in cases:
        basis, hidden = case.ruling.basis, not case.diff.aim.exact
        if not case.diff.vague or (case.continued and case.continued.ruling == case.ruling):
            continue
        if basis == "came_back" or (hidden and (basis == "did_not_hold" or (basis == "was_clean" and unsettled))):
            case.ruling = _first(replace(case, commit=""), _RULES)


def _follow_leaders(cases: list[Case], *, tracked: bool) -> None:
    """A diff of unknowns alone has no verdict of its own to go by, so it goes by the changes that could cause it."""
    leaders = [case for case in cases if not case.diff.dependent or case.ruling.verdict == "perpetual"]
    unsettling = [case for case in leaders if _leaves_unknowns(case.diff.change)]
    recurring = [case for case in unsettling if case.ruling.verdict in ("perpetual", "suspected")]
    explained = bool(leaders) and not any(case.ruling.verdict == "drift" for case in leaders)
    for case in cases:
        if not case.diff.dependent or case.diff.deliberate:
            continue
        if explained and case.ruling.basis == "was_clean" and not drift.stays_drift(case):
            case.ruling = _first(case, (_stood,))
        followed = case.continued is not None and case.continued.ruling.basis == "follows"
        no_other_cause = tracked and len(recurring) == len(unsettling)
        if recurring and case.ruling.verdict in ("new", "unapplied") and (followed or no_other_cause):
            case.ruling = Ruling("follows", other=recurring[0].diff.address)


def _leaves_unknowns(change: Change) -> bool:
    return change.action in ("create", "replace") or any(leaf.unknown for leaf in change.leaves)
