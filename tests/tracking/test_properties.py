"""What holds of any history, shown on simulated ones."""

from bisect import bisect
from random import Random

import msgspec
import pytest
from msgspec.structs import replace

from ingest.tracking.tracker import Memory, track
from tests.tracking.building import Workspace, create, error, failing, update
from tests.tracking.world import SHOUTING, World


def follow(steps):
    memory = Memory()
    for step in steps:
        track(memory, step, lambda number: steps[number].run)
        yield memory


def test_honest_providers_never_have_a_perpetual_diff_and_drift_takes_a_hand_edit():
    kinds = set()
    for seed in range(150):
        world = World(seed)
        for memory in follow(world.live(60)):
            for finding in memory.findings.values():
                kinds.add(finding.kind)
                assert finding.kind != "perpetual", (seed, finding)
                assert finding.kind != "drift" or world.edited.issuperset(finding.addresses), (seed, finding)

    assert kinds == {"drift", "unapplied", "error"}


def test_one_dishonest_provider_is_found_among_them():
    for seed in range(30):
        confirmed = {
            finding.address
            for memory in follow(World(seed, shouting=True).live(60))
            for finding in memory.findings.values()
            if finding.kind == "perpetual" and finding.confirmed
        }

        assert confirmed == {SHOUTING}, seed


@pytest.mark.parametrize("codec", [msgspec.json, msgspec.msgpack])
@pytest.mark.parametrize("seed", range(10))
def test_any_order_of_arrival_with_retries_and_replays_ends_in_the_same_findings(seed, codec):
    random = Random(seed)
    steps = World(seed, shouting=True).live(30)
    untouched = msgspec.json.encode(steps)
    arrivals = steps + random.choices(steps, k=10)
    random.shuffle(arrivals)

    # Ids follow arrival. checkpoints[n] is the memory before history[n], stored with its keys in another order.
    arrived, history, checkpoints = [], [], [codec.encode(Memory())]
    for step in arrivals:
        if step not in arrived:
            arrived.append(step)
            late = replace(step, id=len(arrived) - 1, upload=len(arrived) - 1)
            history.insert(bisect(history, step.started_at, key=lambda known: known.started_at), late)
        # A retry is a worker that died, whose run is tracked again.
        place = next(index for index, known in enumerate(history) if known.run is step.run)
        del checkpoints[random.randint(max(place - 3, 0), place) + 1 :]
        memory = codec.decode(checkpoints[-1], type=Memory)
        for known in history[len(checkpoints) - 1 :]:
            track(memory, known, lambda number: arrived[number].run)
            checkpoints.append(codec.encode(memory, order="sorted"))

    for finding in memory.findings.values():
        finding.evidence = [replace(evidence, run=arrived[evidence.run].id) for evidence in finding.evidence]
    *_, in_order = follow(steps)
    assert memory.findings == in_order.findings != {}
    assert msgspec.json.encode(steps) == untouched


def test_events_tell_each_findings_life():
    follows = {
        "opened": {None, "withdrawn"},
        "reopened": {"resolved", "withdrawn"},
        "confirmed": {"opened", "reopened"},
        "resolved": {"opened", "reopened", "confirmed"},
        "withdrawn": {"opened", "reopened", "confirmed"},
    }
    for seed in range(30):
        steps, memory, last = World(seed, shouting=True).live(60), Memory(), {}
        for step in steps:
            for event in track(memory, step, [step.run for step in steps].__getitem__).events:
                if event.type != "flagged":
                    assert last.get(event.key) in follows[event.type], (seed, event)
                    last[event.key] = event.type
            still_open = {key for key, turn in last.items() if turn not in ("resolved", "withdrawn")}
            assert still_open == {key for key, finding in memory.findings.items() if not finding.resolved_at}


def test_memory_does_not_grow_with_runs_or_commits():
    workspace, sizes = Workspace(), []
    for number in range(240):
        commit, stuck = f"{number:040}", create("cloud_disk.data")
        change = update(mode=("FIFO", "fifo"), image=(f"v{number}", f"v{number + 1}"))
        workspace.plan(change, commit=f"review {commit}", tracked=False)
        workspace.plan(change, stuck, commit=commit, providers={"acme/cloud": f"1.{number:03}"})
        workspace.apply(change, failing(stuck), saved=True, errors=[error(address=stuck.address)])
        sizes.append(len(msgspec.msgpack.encode(workspace.memory)))

    assert sizes[-1] <= sizes[119] * 1.02
