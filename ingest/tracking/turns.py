"""Two resources that take turns undoing each other. Each is clean in every other plan, so no other rule sees them."""

from ingest.tracking.cases import Case
from ingest.tracking.diffs import Diff, split_plan
from ingest.tracking.memory import Memory, PerAttribute, Round, Ruling, Standing, look_up
from ingest.tracking.moment import Moment, Plan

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
    absent = [Case(memory, last, moment.commit, diff, None, None) for diff in rivals]
    pairs = _pair(shown, absent)
    for case in shown + absent:
        case.ruling = Ruling("takes_turns", proof, pairs.get(case.diff.address, ""))
    return absent


def _pair(*sides: list[Case]) -> dict[str, str]:
    """Who fights whom. Several fights keep step, so a rival is named where it is alone or one holds the other's id."""
    pairs = {}
    for ours, theirs in (sides, sides[::-1]):
        by_id = {case.diff.change.remote_id: case.diff.address for case in theirs if case.diff.change.remote_id}
        alone = len({case.diff.address for case in theirs}) == 1
        for case in ours:
            named = (by_id[leaf.after] for leaf in case.diff.leaves if type(leaf.after) is str and leaf.after in by_id)
            if rival := next(named, theirs[0].diff.address if alone else ""):
                pairs[case.diff.address], pairs[rival] = rival, case.diff.address
    return pairs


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
