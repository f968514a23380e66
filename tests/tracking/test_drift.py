import pytest

from ingest.parsing.values import UNKNOWN
from tests.tracking.building import (
    DISK,
    QUEUE,
    RECORD,
    Workspace,
    confirmed,
    create,
    delete,
    error,
    failing,
    judged,
    settled,
    update,
)

UNDO = update(size=(9, 1))
SIZE = f"{QUEUE} size"


def test_change_to_what_was_clean_at_this_commit_is_drift():
    workspace = Workspace()
    workspace.plan()
    workspace.plan(UNDO)

    assert workspace.verdicts == {SIZE: "drift"}
    assert [(e.run, e.shows) for e in workspace.finding.evidence] == [(1, "found it clean"), (2, "showed the change")]


def test_clean_plan_still_counts_after_plans_at_other_commits():
    workspace = Workspace()
    workspace.plan()
    workspace.plan(create(DISK), commit="b")
    workspace.plan(UNDO, commit="a")

    assert workspace.verdicts == {SIZE: "drift"}


def test_clean_plan_does_not_count_once_the_resource_was_applied_from_another_commit():
    workspace = Workspace()
    workspace.plan()
    workspace.apply(update(size=(1, 9)), commit="b", tracked=False)
    workspace.plan(UNDO, update(DISK, size=(9, 1)))

    assert workspace.verdicts == {f"{DISK} size": "drift"}


@pytest.mark.parametrize(
    ("written", "remote", "wanted"),
    [
        (1, 9, 1),
        ("small", "large", "medium"),
        (None, "added", None),
        ({"a": "x"}, {"a": "x", "b": "y"}, {"a": "x"}),
        ([{"port": 1, "open": False}], [{"port": 1, "open": True}], [{"port": 1, "open": False}]),
    ],
)
def test_value_that_is_no_longer_what_was_written_and_held_is_drift_at_any_commit(written, remote, wanted):
    workspace = settled(create(value=written))
    workspace.plan(update(value=(remote, wanted)), commit="b")

    assert workspace.finding.kind == "drift"
    assert "held after the apply that last wrote it" in workspace.finding.reason


@pytest.mark.parametrize("commit", ["a", "b"])
@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("image-1", "image-2"),
        (None, "set"),
        ("set", None),
        (["a"], ["a", "b"]),
        (["a", "b"], ["a"]),
        ({"a": "x"}, {"a": "x", "b": "y"}),
        ([{"port": 1}, {"port": 2}], [{"port": 1}, {"port": 3}]),
    ],
)
def test_it_is_not_drift_where_only_the_wanted_value_moved(written, wanted, commit):
    workspace = settled(create(value=written))
    workspace.plan(update(value=(written, wanted)), commit=commit)
    assert workspace.verdicts == {}

    workspace.plan(update(value=(written, wanted)))
    assert workspace.finding.kind == "unapplied"


def test_new_rule_made_of_values_that_other_rules_have_is_not_drift():
    rules = [{"port": 80, "from": "lan"}, {"port": 443, "from": "wan"}]
    workspace = settled(create(rule=rules))
    workspace.plan(update(rule=(rules, [*rules, {"port": 443, "from": "lan"}])), commit="b")

    assert workspace.verdicts == {}


def test_spelling_that_the_provider_accepts_as_equal_is_not_a_lost_value():
    workspace = settled(create(host="Example.com"))
    workspace.plan(update(host=("example.com.", "example.org")), commit="b")

    assert workspace.verdicts == {}


def test_value_is_not_lost_to_an_apply_that_was_never_sent():
    workspace = settled(create(size=1))
    workspace.plan(update(size=(1, 2)), commit="b")
    workspace.plan()
    workspace.plan(update(size=(2, 3)), commit="c")

    assert workspace.verdicts == {}


def test_change_that_the_tool_reports_and_plans_to_undo_is_drift():
    workspace = Workspace()
    result = workspace.plan(
        update(size=(9, 1), name=("a", "b"), zones=([], ["a"])),
        drift=[update(size=(1, 9), etag=("1", "2"), zones=(None, [])), update(DISK, size=(1, 9))],
    )

    assert judged(result) == {SIZE: "drift", f"{QUEUE} name": "new", f"{QUEUE} zones": "new"}
    assert workspace.verdicts == {SIZE: "drift"}


def test_report_on_another_part_of_a_block_is_not_drift():
    workspace = Workspace()
    workspace.plan(update(spec=([{"size": 1}], [{"size": 2}])), drift=[update(spec=([{"seen": 1}], [{"seen": 2}]))])

    assert workspace.verdicts == {}


def test_resource_that_is_refreshed_and_then_created_was_deleted_outside():
    workspace = Workspace()
    workspace.plan(create(), create(DISK), refreshed={QUEUE: "q-1"})

    assert workspace.verdicts == {QUEUE: "drift"}
    assert workspace.finding.remote_id == "q-1"


def test_instances_that_a_data_source_adds_or_removes_are_not_drift():
    state = {f'{QUEUE}["a"]': ""}
    workspace = Workspace()
    workspace.plan(refreshed=state)
    workspace.plan(delete(f'{QUEUE}["a"]'), create(f'{QUEUE}["b"]'), refreshed=state)

    assert workspace.verdicts == {}


def test_resource_that_follows_a_deleted_one_is_drift_too():
    workspace = settled(create(), create(RECORD, target=UNKNOWN))
    workspace.plan(create(), update(RECORD, target=("old", UNKNOWN)))

    assert workspace.verdicts == {QUEUE: "drift", f"{RECORD} target": "drift"}


def test_refresh_only_plan_counts_less_its_noise():
    workspace = Workspace()
    drift = [update(size=(1, 9), tags=(None, {})), update(DISK, zones=(None, [])), delete(RECORD)]
    workspace.plan(mode="refresh_only", incomplete="It only refreshes.", drift=drift)
    assert workspace.verdicts == {SIZE: "drift", RECORD: "drift"}

    workspace.plan(UNDO, create(RECORD))
    assert workspace.life("drift") == ["opened", "opened"]


def test_refresh_only_plan_does_not_take_a_perpetual_diff_for_drift():
    workspace = confirmed(UNDO)
    result = workspace.plan(mode="refresh_only", incomplete="It only refreshes.", drift=[update(size=(1, 9))])

    assert judged(result) == workspace.verdicts == {SIZE: "perpetual"}


def test_drift_is_seen_on_a_resource_with_a_perpetual_diff():
    workspace = confirmed(update(mode=("FIFO", "fifo")))
    workspace.plan(update(mode=("FIFO", "fifo"), size=(9, 1)))

    assert workspace.verdicts == {f"{QUEUE} mode": "perpetual", SIZE: "drift"}


def test_drift_stays_drift_when_a_commit_wants_yet_another_value():
    workspace = Workspace()
    workspace.plan()
    workspace.plan(UNDO)
    workspace.plan(update(size=(9, 2)), commit="b")

    assert workspace.life("drift") == ["opened"]


def test_drift_that_returns_after_a_clean_plan_is_drift_again():
    workspace = settled(create(size=1))
    for _ in range(2):
        workspace.apply(UNDO)
        workspace.plan()
    workspace.plan(UNDO)

    assert workspace.life("drift") == ["opened", "resolved", "reopened", "resolved", "reopened"]
    assert workspace.life("perpetual") == []


def test_unapplied_change_that_turns_into_drift_is_withdrawn():
    workspace = settled(create(size=1))
    workspace.plan(update(size=(1, 2)), commit="b")
    workspace.plan(update(size=(1, 2)))
    workspace.plan(update(size=(9, 2)))

    assert workspace.life("unapplied") == ["opened", "withdrawn"]
    assert [finding.kind for finding in workspace.memory.findings.values()] == ["drift"]


def test_withdrawn_finding_goes_back_to_its_earlier_life():
    workspace = settled(create(size=0))
    workspace.plan(update(size=(0, 1)), commit="b")
    workspace.plan(update(size=(0, 1)))
    workspace.apply(update(size=(0, 1)))
    workspace.plan()
    earlier = workspace.resolved
    workspace.plan(update(size=(1, 2)), commit="c")
    workspace.plan(update(size=(1, 2)))
    workspace.plan(update(size=(9, 2)))

    assert workspace.life("unapplied") == ["opened", "resolved", "reopened", "withdrawn"]
    assert workspace.resolved == earlier


def test_value_that_a_failed_apply_left_in_the_state_is_not_drift():
    change = update(size=(1, 2))
    workspace = settled(create(size=1))
    workspace.apply(failing(change), errors=[error(address=QUEUE)], commit="b")
    workspace.plan(change, drift=[update(size=(2, 1))])

    assert workspace.verdicts == {SIZE: "unapplied", "permission": "error"}


@pytest.mark.parametrize(("leaving", "verdicts"), [("0.0.0.0/0", ["drift"]), ("office", []), ("OFFICE", [])])
def test_member_that_was_never_written_to_a_list_is_drift_at_any_commit(leaving, verdicts):
    workspace = settled(create(sources=["10.0.0.0/8", "office"]))
    workspace.plan(update(sources=(["10.0.0.0/8", leaving], ["10.0.0.0/8"])), commit="b")

    assert list(workspace.verdicts.values()) == verdicts


@pytest.mark.parametrize(("leaving", "verdicts"), [("a", ["drift"]), ("b", []), ("c", [])])
def test_members_of_a_list_are_followed_through_updates(leaving, verdicts):
    workspace = settled(create(sources=["a", "b", "z"]))
    workspace.apply(update(sources=(["a", "b", "z"], ["b", "c", "z"])), commit="b")
    workspace.plan()
    workspace.plan(update(sources=([leaving, "z"], ["z"])), commit="c")

    assert list(workspace.verdicts.values()) == verdicts
