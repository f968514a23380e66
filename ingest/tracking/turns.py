"""Two resources that take turns undoing each other. Each is clean in every other plan, so no other rule sees them."""

from ingest.tracking.diffs import Diff, split_plan
from ingest.tracking.memory import Memory, PerAttribute, Round, Ruling, Standing, look_up
from ingest.tracking.moment import Moment, Plan
from ingest.tracking.verdicts import Case

# A, B, A and then B: each side has come back. Two hand edits could make A, B, A.
ROUNDS_KEPT = 3


def remember_round(moment: Moment, plan: Plan | None, tried: list[Diff]) -> None:
    memory = moment.memory
    changes: PerAttribute[str] = {}
    for diff in tried:
        known = look_up(memory.standing, diff.address, diff.attribute)
        if known and known.verdict != "perpetual" and not diff.dependent:
            changes.setdefault(diff.address, {})[diff.attribute] = diff.aim.outline
    earlier = [round_ for round_ in memory.rounds if round_.commit == moment.commit]
    if plan and changes:
        memory.rounds = [*earlier, Round(plan.id, moment.step.id, moment.commit, changes)][-ROUNDS_KEPT:]
    else:
        memory.rounds = []


def find_fight(moment: Moment, plan: Plan, cases: list[Case]) -> list[Case]:
    """Rules on the side that a complete plan shows, and returns the side that it lacks."""
    memory = moment.memory
    rounds = memory.rounds
    # Beside perpetual diffs that are already known, no plan is ever empty.
    if all(case.ruling.verdict == "perpetual" for case in cases) or (rounds and rounds[-1].commit != moment.commit):
        memory.rounds = []
    if len(memory.rounds) < ROUNDS_KEPT or not memory.attempts:
        return []

    def pattern(diff: Diff) -> list[bool]:
        return [look_up(round_.changes, diff.address, diff.attribute) == diff.aim.outline for round_ in rounds]

    shown = [case for case in cases if pattern(case.diff) == [False, True, False]]
    if not shown:
        return []
    addresses = {case.diff.address for case in cases}
    last = Plan(rounds[-1].plan, moment.load_run(rounds[-1].plan))
    rivals = [
        diff
        for diff in split_plan(last.run, {})
        if pattern(diff) == [True, False, True] and diff.address not in addresses
    ]
    if not rivals:
        return []
    proof = (*(round_.apply for round_ in rounds), plan.id)
    for case in shown:
        case.ruling = Ruling("takes_turns", proof, rivals[0].address)
    ruling = Ruling("takes_turns", proof, shown[0].diff.address)
    return [Case(memory, last, moment.commit, diff, None, None, ruling) for diff in rivals]


def find_resting(memory: Memory, cases: list[Case]) -> list[tuple[str, str, Standing]]:
    """The changes that a complete plan lacks only because it is their rivals' turn."""
    if not any(case.ruling.basis == "takes_turns" for case in cases):
        return []
    shown = {(case.diff.address, case.diff.attribute) for case in cases}
    fighters = [
        (address, attribute, known)
        for address, attributes in memory.standing.items()
        for attribute, known in attributes.items()
        if known.ruling.basis == "takes_turns"
    ]
    turn_has_passed = any(address in memory.attempts for address, _, _ in fighters)
    return [
        (address, attribute, known)
        for address, attribute, known in fighters
        if (address, attribute) not in shown and not (known.resting and turn_has_passed)
    ]
