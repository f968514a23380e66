"""What a plan teaches, and what is said of its changes."""

from collections.abc import Container

from msgspec.structs import replace

from ingest.tracking import baselines, turns, versions, written
from ingest.tracking.cases import NEW, Case
from ingest.tracking.changes import change_key, update_findings
from ingest.tracking.diffs import UNSEEN, split_plan
from ingest.tracking.memory import WHOLE, Memory, PerAttribute, Standing, look_up
from ingest.tracking.moment import Moment, Plan
from ingest.tracking.records import Judgement
from ingest.tracking.verdicts import judge


def compare_plan(moment: Moment, plan: Plan) -> list[Judgement]:
    """Judges a plan that does not count, or has been counted, by what is known."""
    step = moment.step
    judgements = []
    for case in judge(moment, plan, split_plan(plan.run, moment.memory.standing)):
        known = case.continued
        if known and not step.tracked and not case.diff.leaves and not plan.run.shows_values:
            # A stream cannot show that a pull request leaves the resource alone.
            case.ruling = case.ruling if case.diff.aim.exact or known.commit == case.commit else NEW
        if step.overlaps_apply and not (known and known.ruling == case.ruling):
            case.ruling = NEW
        judgements.append(_to_judgement(moment.memory, case))
    return judgements


def count_plan(moment: Moment, plan: Plan, completing: Container[str] = ()) -> list[Judgement]:
    """Learns from a plan. `completing` has the resources that the same run goes on to apply."""
    cases = judge(moment, plan, split_plan(plan.run, moment.memory.standing))
    for case in cases:
        if case.ruling.basis == "stood" and case.diff.address in completing and not _has_finding(case):
            case.ruling = NEW
    if plan.complete:
        _count_complete(moment, plan, cases)
    else:
        _count_incomplete(moment, cases)
    return [_to_judgement(moment.memory, case) for case in cases]


def _count_complete(moment: Moment, plan: Plan, cases: list[Case]) -> None:
    memory = moment.memory
    rivals = turns.find_fight(moment, plan, cases)
    standing: PerAttribute[Standing] = {}
    for address, attribute, known in turns.find_resting(memory, cases):
        standing.setdefault(address, {})[attribute] = replace(known, resting=True)
    for case in rivals:
        standing.setdefault(case.diff.address, {})[case.diff.attribute] = replace(_stand(moment, case), resting=True)
    for case in cases:
        standing.setdefault(case.diff.address, {})[case.diff.attribute] = _stand(moment, case)

    turned = _find_turned(memory, cases)
    _close_absent(moment, standing, cases)
    _settle_attempts(memory, cases)
    baselines.remember_plan(memory, moment.commit, plan.id, (case.diff for case in cases))
    memory.standing = standing
    if plan.run.refreshed:
        memory.resources = {name: known for name, known in memory.resources.items() if name in plan.run.refreshed}
        memory.ended = {name: known for name, known in memory.ended.items() if name in plan.run.refreshed}
    update_findings(moment, [*cases, *rivals], turned, "A complete plan no longer shows it.")


def _count_incomplete(moment: Moment, cases: list[Case]) -> None:
    """It can show drift, and that a finding still stands. It is never the next plan, nor one in a row."""
    shown = []
    for case in cases:
        known = case.previous
        is_new_drift = case.ruling.verdict == "drift" and not (known and known.recurs)
        if is_new_drift or (known and known.key and known.ruling == case.ruling):
            shown.append(case)
    turned = _find_turned(moment.memory, shown)
    for case in shown:
        moment.memory.standing.setdefault(case.diff.address, {})[case.diff.attribute] = _stand(moment, case)
    update_findings(moment, shown, turned, "Another change has taken its place.")


def _has_finding(case: Case) -> bool:
    return case.continued is not None and bool(case.continued.key)


def _stand(moment: Moment, case: Case) -> Standing:
    diff, known, attempt = case.diff, case.continued, case.attempt
    if known:
        since, upgrade = known.since, known.upgrade
    else:
        since, upgrade = moment.step.started_at, versions.fresh_upgrade(moment.memory, diff.change.provider)
        if attempt and case.ruling.verdict == "perpetual":
            upgrade = upgrade or attempt.upgrade
    # A stream at the same commit does not unsay what a plan with values has shown.
    aim = known.aim if known and not diff.leaves and known.commit == case.commit else diff.aim
    key = change_key(case.ruling.verdict, diff.address, diff.attribute)
    return Standing(case.ruling, aim, diff.origin, case.plan.id, case.commit, since, key, upgrade)


def _find_turned(memory: Memory, cases: list[Case]) -> set[str]:
    """The findings whose change is still there, but is now of another kind or known by its attributes."""
    turned = set()
    for case in cases:
        known = case.continued
        if known and known.verdict != case.ruling.verdict:
            turned.add(known.key)
        whole = look_up(memory.standing, case.diff.address, WHOLE)
        if whole and whole.aim == UNSEEN and case.diff.attribute != WHOLE:
            turned.add(whole.key)
    return turned


def _close_absent(moment: Moment, standing: PerAttribute[Standing], cases: list[Case]) -> None:
    memory = moment.memory
    continued = {(case.diff.address, case.diff.attribute) for case in cases if case.continued}
    for address, attributes in memory.standing.items():
        for attribute, known in attributes.items():
            now = look_up(standing, address, attribute)
            if (address, attribute) in continued or (now and now.resting):
                continue
            if known.verdict == "perpetual":
                memory.ended.setdefault(address, {})[attribute] = known
            # It went, yet no apply was seen: one was not sent, or the configuration took the remote's value.
            undone_by_hand = known.verdict == "drift" and known.commit == moment.commit
            if now is None and address not in memory.attempts and not undone_by_hand:
                written.forget_value(memory, address, attribute)


def _settle_attempts(memory: Memory, cases: list[Case]) -> None:
    """A written value that the next plan changes has not been seen to hold."""
    for case in cases:
        attempts = memory.attempts.get(case.diff.address, {})
        if not case.diff.deliberate and (case.diff.attribute in attempts or WHOLE in attempts):
            written.forget_value(memory, case.diff.address, case.diff.attribute)
    memory.attempts = {}


def _to_judgement(memory: Memory, case: Case) -> Judgement:
    diff, verdict = case.diff, case.ruling.verdict
    if case.ruling.basis == "follows":
        leaders = sorted(memory.standing.get(case.ruling.other, {}).items())
        known = next((leader for _, leader in leaders if leader.key and leader.recurs), None)
        verdict = known.verdict if known else "suspected"
    else:
        known = look_up(memory.standing, diff.address, diff.attribute)
        if verdict == "perpetual" and not (known and known.verdict == "perpetual"):
            verdict = "suspected"  # only a plan that counts can confirm it
    return Judgement(diff.address, diff.attribute, verdict, known.key if known and known.verdict == verdict else "")
