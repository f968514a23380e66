"""The tracker: (what is known of a workspace, its next run) -> (what is known now, events)."""

from collections.abc import Callable
from copy import copy

from ingest.parsing.facts import Run
from ingest.tracking import applies, errors, plans, saved_plans, versions
from ingest.tracking.memory import Memory
from ingest.tracking.moment import Moment, Plan
from ingest.tracking.records import Judgement, Step, Tracked

__all__ = ["VERSION", "Memory", "track"]

# Raise it when the rules or `Memory` change: a stored memory of another version is discarded and replayed.
VERSION = 1


def track(memory: Memory, step: Step, load_run: Callable[[int], Run]) -> Tracked:
    """Takes the next step of a history, updating `memory` in place. `load_run` gives the run of an earlier step."""
    moment = Moment(memory, step, load_run)
    in_force = memory.versions
    if step.run.stage == "apply":
        upgrades, judgements = _track_apply(moment)
    elif step.tracked:
        upgrades, judgements = _track_plan(moment)
    else:
        # A pull request's versions are its own until it is applied.
        in_force = copy(in_force)
        versions.adopt_versions(in_force, [step.run])
        upgrades, judgements = [], plans.compare_plan(moment, Plan(step.id, step.run))
    if step.run.stage == "plan":
        saved_plans.remember_plan(moment)
    errors.link_unapplied(moment)

    keys = [judgement.key for judgement in judgements] + [errors.error_key(error) for error in step.run.errors]
    seen = [key for key in dict.fromkeys(keys) if key in memory.findings]
    return Tracked(moment.events, judgements, seen, dict(in_force.providers), in_force.tool_version, upgrades)


def _track_plan(moment: Moment) -> tuple[list[versions.Upgrade], list[Judgement]]:
    plan = Plan(moment.step.id, moment.step.run)
    upgrades = versions.note_versions(moment, [plan.run])
    if moment.step.overlaps_apply:
        judgements = plans.compare_plan(moment, plan)
    else:
        judgements = plans.count_plan(moment, plan)
        errors.resolve_by_plan(moment, plan)
    errors.open_errors(moment, [])
    return upgrades, judgements


def _track_apply(moment: Moment) -> tuple[list[versions.Upgrade], list[Judgement]]:
    run = moment.step.run
    taken = saved_plans.take_plan(moment)
    plan = taken.plan if taken and taken.matches else None
    counted = plan if taken and taken.uncounted and not moment.step.overlaps_apply else None
    work = applies.list_work(run, taken)
    upgrades = versions.note_versions(moment, [counted.run, run] if counted else [run])

    if counted:
        judgements = plans.count_plan(moment, counted, {item.change.address for item in work if item.completed})
    else:
        judgements = plans.compare_plan(moment, plan) if plan else []
    applies.count_apply(moment, taken, work)
    errors.resolve_by_apply(moment, plan, work)
    if counted:
        errors.resolve_by_plan(moment, counted)
    errors.open_errors(moment, work)
    # Whatever fails after this apply is no longer the first thing to follow an upgrade.
    moment.memory.versions.upgraded = {}
    return upgrades, judgements
