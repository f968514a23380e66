"""Which plan an apply carried out. The apply of a saved plan prints no diff."""

from msgspec import Struct

from ingest.parsing.facts import Change, Run
from ingest.tracking.memory import SavedPlan
from ingest.tracking.moment import Moment, Plan

PLANS_KEPT = 64
PLANS_KEPT_PER_COMMIT = 4


class Taken(Struct, frozen=True):
    plan: Plan
    # Whether the apply is to count it.
    uncounted: bool
    # Whether the apply agrees with it in full. If not, it only tells what the changes that they share were.
    matches: bool = True


def remember_plan(moment: Moment) -> None:
    step, saved = moment.step, moment.memory.saved_plans
    if step.run.errors:
        return
    uncounted = not step.tracked and not step.overlaps_apply
    saved.append(SavedPlan(step.id, step.upload, step.commit, step.tracked, uncounted))
    at_commit = [plan for plan in saved if plan.commit == step.commit]
    if len(at_commit) > PLANS_KEPT_PER_COMMIT:
        saved.remove(at_commit[0])
    del saved[:-PLANS_KEPT]


def take_plan(moment: Moment) -> Taken | None:
    """The apply's plan, after which no plan that it made stale can be taken."""
    run, memory = moment.step.run, moment.memory
    if any(error.category == "stale_plan" for error in run.errors):
        return None
    taken = _choose(moment)
    if any(change.result == "completed" or (change.result and run.outcome != "failed") for change in run.changes):
        memory.saved_plans = []
    elif taken and taken.matches:
        # The state is as it was, so a failed job may be run again with the same file.
        memory.saved_plans = [
            SavedPlan(saved.run, saved.upload, saved.commit, saved.tracked, False)
            if saved.run == taken.plan.id
            else saved
            for saved in memory.saved_plans
            if saved.run != taken.plan.id or run.outcome == "failed"
        ]
    return taken


def _choose(moment: Moment) -> Taken | None:
    step, run = moment.step, moment.step.run
    own = Plan(step.id, run)
    # Only an apply that plans for itself prints a diff or refreshes. A `show -json` may be that of an earlier run.
    if run.shows_plan and not run.from_plan_json and (run.shows_values or run.refreshed):
        return Taken(own, uncounted=True)
    latest = None
    for saved in _find_candidates(moment):
        plan = Plan(saved.run, moment.load_run(saved.run))
        if run.shows_plan and _actions(plan.run) == _actions(run):
            return Taken(Plan(saved.run, run) if run.shows_values else plan, saved.uncounted)
        if not run.shows_plan and _matches_progress(plan.run, run):
            return Taken(plan, saved.uncounted)
        latest = latest or plan
    if run.shows_plan:
        return Taken(own, uncounted=True)
    return Taken(latest, uncounted=False, matches=False) if latest else None


def _find_candidates(moment: Moment) -> list[SavedPlan]:
    step, saved = moment.step, moment.memory.saved_plans[::-1]
    at_commit = [plan for plan in saved if plan.commit == step.commit != ""]
    # With no commit to go by, an apply on the tracked branch is not taken for that of some pull request's plan.
    return at_commit or [plan for plan in saved if not plan.commit and (plan.tracked or not step.tracked)]


def _actions(run: Run) -> set[tuple[str, str]]:
    return {(change.address, change.action) for change in run.changes if change.action != "read"}


def _matches_progress(plan: Run, apply: Run) -> bool:
    planned = _actions(plan)
    worked = [change for change in apply.changes if change.action not in ("read", "import")]
    if not all({(change.address, change.action), (change.address, "replace")} & planned for change in worked):
        return False
    addresses = {change.address for change in worked}
    return apply.outcome != "applied" or all(
        change.address in addresses for change in plan.changes if _prints_progress(change, plan)
    )


def _prints_progress(change: Change, plan: Run) -> bool:
    # An update is skipped where its unknowns turn out to be the values it already has.
    if change.action == "update":
        return plan.shows_values and any(not leaf.unknown and leaf.before != leaf.after for leaf in change.leaves)
    return change.action in ("create", "delete", "replace")
