import pytest
from msgspec.structs import replace

from ingest.parsing.values import UNKNOWN, WRITE_ONLY
from tests.tracking.building import (
    DISK,
    HIDDEN,
    QUEUE,
    RECORD,
    Workspace,
    confirmed,
    create,
    delete,
    error,
    failing,
    judged,
    replacement,
    settled,
    update,
)

CASE = update(mode=("FIFO", "fifo"))
MODE = f"{QUEUE} mode"


def test_change_that_an_apply_completed_and_the_next_plan_shows_is_confirmed():
    workspace = confirmed(replace(CASE, causes={"mode": "letter_case"}))

    assert workspace.verdicts == {MODE: "perpetual"}
    assert workspace.finding.cause == "letter_case"
    assert workspace.finding.reason == "An apply completed the change to mode, and the next plan showed it again."
    assert [evidence.run for evidence in workspace.finding.evidence] == [1, 2]


def test_it_is_confirmed_once_and_keeps_a_handful_of_runs_however_long_it_stands():
    workspace = confirmed(CASE)
    for commit in "bcdef":
        workspace.apply(CASE, commit=commit)

    assert workspace.life("perpetual") == ["opened", "confirmed"]
    assert [evidence.run for evidence in workspace.finding.evidence] == [1, 2, 7]
    assert workspace.finding.times_seen == 6


@pytest.mark.parametrize("commit", ["a", "b"])
def test_first_create_writes_but_does_not_try(commit):
    workspace = Workspace()
    workspace.apply(create(mode="fifo"))
    workspace.plan(CASE, commit=commit)
    workspace.plan(CASE)
    assert workspace.verdicts == {MODE: "suspected"}

    workspace.apply(CASE)
    workspace.plan(CASE)
    assert workspace.verdicts == {MODE: "perpetual"}
    assert workspace.life("perpetual") == ["opened", "confirmed"]


def test_what_the_remote_adds_to_a_new_resource_did_not_hold():
    workspace = Workspace()
    workspace.apply(create(tags={"team": "data"}))
    workspace.plan(update(tags=({"team": "data", "by": "cloud"}, {"team": "data"})), commit="b")

    assert workspace.verdicts == {f"{QUEUE} tags.by": "suspected"}


@pytest.mark.parametrize("commit", ["a", "b"])
def test_new_wanted_value_right_after_an_apply_is_just_a_change(commit):
    workspace = Workspace()
    workspace.apply(create(size=1))
    workspace.apply(update(size=(1, 2)), commit=commit)
    workspace.plan(update(size=(2, 3)))

    assert workspace.memory.findings == {}


def test_resource_that_is_created_after_every_apply_is_confirmed_by_its_second_create():
    workspace = confirmed(create(name="jobs"))
    assert workspace.verdicts == {QUEUE: "suspected"}

    workspace.apply(create(name="jobs"))
    workspace.plan(create(name="jobs"))
    assert workspace.verdicts == {QUEUE: "perpetual"}


def test_delete_is_the_same_change_only_as_another_delete_of_that_address():
    workspace = Workspace()
    workspace.apply(delete(f"{QUEUE}[0]"), delete(DISK), delete(RECORD))
    workspace.plan(delete(f"{QUEUE}[1]"), create(DISK), delete(RECORD), commit="b")

    assert workspace.verdicts == {RECORD: "perpetual"}


def test_failed_apply_tries_a_value_that_was_written_and_never_held():
    workspace = Workspace()
    workspace.apply(create(mode="fifo"))
    workspace.apply(failing(CASE), errors=[error("operation_failed", QUEUE)])
    workspace.plan(CASE)

    perpetual, failure = workspace.open
    assert workspace.verdicts == {MODE: "perpetual", "operation_failed": "error"}
    assert (perpetual.linked, failure.linked) == ([failure.key], [perpetual.key])
    assert [evidence.run for evidence in perpetual.evidence] == [1, 2, 3]


def test_failed_apply_does_not_try_a_value_that_once_held():
    workspace = settled(create(mode="fifo"))
    workspace.apply(failing(CASE), errors=[error(address=QUEUE)])
    workspace.plan(CASE)

    assert workspace.verdicts == {MODE: "drift", "permission": "error"}


def test_apply_that_never_reached_the_resource_tries_nothing():
    workspace = Workspace()
    workspace.apply(create(mode="fifo"))
    workspace.apply(replace(CASE, result="not_started"), failing(create(DISK)), errors=[error(address=DISK)])
    workspace.plan(CASE)

    assert workspace.verdicts == {MODE: "suspected"}


def test_error_is_not_laid_on_a_perpetual_diff_that_was_applied_with_a_real_change():
    workspace = confirmed(CASE)
    workspace.apply(failing(update(mode=("FIFO", "fifo"), size=(1, 2))), errors=[error(address=QUEUE)], commit="b")

    assert [finding.linked for finding in workspace.open] == [[], []]


def test_only_a_complete_plan_resolves_it():
    workspace = confirmed(CASE)
    workspace.apply(CASE)
    assert workspace.verdicts == {MODE: "perpetual"}

    workspace.plan()
    assert workspace.life("perpetual") == ["opened", "confirmed", "resolved"]


def test_destroying_the_resource_resolves_it():
    workspace = confirmed(CASE)
    workspace.apply(delete(), mode="destroy")

    assert workspace.verdicts == {}


def test_one_that_returns_at_another_commit_is_suspected_until_it_is_tried():
    workspace = confirmed(CASE)
    workspace.plan(commit="b")
    workspace.plan(CASE, commit="c", drift=[update(mode=("fifo", "FIFO"))])
    assert workspace.verdicts == {MODE: "suspected"}
    assert workspace.finding.flags == ["regressed"]

    workspace.apply(CASE)
    workspace.plan(CASE)
    assert workspace.life("perpetual") == ["opened", "confirmed", "resolved", "reopened", "confirmed"]


def test_one_that_returns_at_a_commit_that_was_clean_is_drift():
    workspace = confirmed(CASE)
    workspace.plan()
    workspace.plan(CASE)

    assert workspace.verdicts == {MODE: "drift"}


def test_instances_are_one_finding_that_names_only_those_confirmed():
    changes = [update(f"{QUEUE}[{index}]", mode=("FIFO", "fifo")) for index in range(3)]
    workspace = Workspace()
    workspace.apply(*changes[:2], create(f"{QUEUE}[2]", mode="fifo"))
    workspace.plan(*changes)
    assert workspace.finding.addresses == [f"{QUEUE}[0]", f"{QUEUE}[1]"]

    workspace.apply(*changes)
    workspace.plan(*changes)
    assert len(workspace.finding.addresses) == 3
    assert workspace.life("perpetual") == ["opened", "confirmed"]


def test_it_is_seen_beside_a_real_change_to_its_resource():
    workspace = Workspace()
    workspace.apply(update(mode=("FIFO", "fifo"), size=(1, 2)))
    result = workspace.plan(update(mode=("FIFO", "fifo"), size=(2, 3)), commit="b")

    assert judged(result) == {MODE: "perpetual", f"{QUEUE} size": "new"}


def test_removing_one_member_of_a_list_after_another_is_not_the_same_change():
    workspace = Workspace()
    workspace.apply(update(rule=([{"port": 1}, {"port": 2}, {"port": 3}], [{"port": 1}, {"port": 2}])))
    workspace.plan(update(rule=([{"port": 1}, {"port": 2}], [{"port": 1}])), commit="b")

    assert workspace.verdicts == {}


def test_list_that_comes_back_in_another_order_each_time_is_confirmed_and_stays_so():
    workspace = Workspace()
    workspace.apply(create(zones=list("abc")))
    for order in ("bac", "acb", "bca"):
        workspace.apply(update(zones=(list(order), list("abc"))))

    assert workspace.life("perpetual") == ["opened", "confirmed"]


@pytest.mark.parametrize(
    ("change", "attribute"),
    [
        (update(mode=("FIFO", "fifo"), etag=("1", UNKNOWN), token=(None, WRITE_ONLY)), "mode"),
        (update(tags=({"a": "X"}, {"a": "x"}), tags_all=({"a": "X"}, {"a": "x"})), "tags.a"),
        (update(tags_all=({"a": "X"}, {"a": "x"})), "tags_all.a"),
        (update(tags=({"at": "1"}, {"at": UNKNOWN}), tags_all=({"at": "1"}, UNKNOWN), hash=("1", UNKNOWN)), "tags.at"),
        (update(body=("1", UNKNOWN), etag=("1", UNKNOWN), last_modified=("1", UNKNOWN)), "body"),
        (replacement(forced_by="key", key=("k", "k\n"), tags=({}, None), limits=([{"cpu": 1}], None)), "key"),
        (replacement(forced_by="at", at=("1", UNKNOWN), arn=("1", UNKNOWN)), "at"),
        (replacement(triggers_replace=(["1"], [UNKNOWN]), output=("1", UNKNOWN)), "triggers_replace"),
        (replacement(reason="replace_by_triggers", arn=("1", UNKNOWN)), ""),
        (update(), ""),
    ],
)
def test_what_rides_along_gets_no_finding_and_no_judgement(change, attribute):
    workspace = confirmed(change)

    assert workspace.finding.attribute == attribute
    assert [(j.attribute, j.verdict) for j in workspace.plan(change).judgements] == [(attribute, "perpetual")]


def test_perpetual_unknown_is_not_resolved_by_a_real_change_beside_it():
    workspace = confirmed(update(stamp=("1", UNKNOWN)))
    workspace.plan(update(stamp=("2", UNKNOWN), size=(1, 2)), commit="b")

    assert workspace.verdicts == {f"{QUEUE} stamp": "perpetual"}


VAGUE = {
    "hidden": [HIDDEN] * 3,
    "unknown": [("1", UNKNOWN), ("2", UNKNOWN), ("3", UNKNOWN)],
    "time": [(f"built 2026-01-0{day}T10:00:00Z", f"built 2026-01-0{day + 1}T10:00:00Z") for day in (1, 2, 3)],
    "epoch": [(1767225600 + step, 1767225601 + step) for step in range(3)],
    "uuid": [tuple(f"{n}0e8400a-e29b-41d4-a716-446655440000" for n in (step, step + 1)) for step in range(3)],
}


@pytest.mark.parametrize("values", VAGUE.values(), ids=VAGUE)
def test_vague_values_confirm_at_one_commit_and_stay_confirmed_at_the_next(values):
    workspace = Workspace()
    workspace.apply(update(value=values[0]))
    workspace.plan(update(value=values[1]))
    workspace.plan(update(value=values[2]), commit="b")

    assert workspace.life("perpetual") == ["opened", "confirmed"]


@pytest.mark.parametrize("commits", ["abc", [""] * 3], ids=["new commits", "no commits"])
@pytest.mark.parametrize("values", VAGUE.values(), ids=VAGUE)
def test_vague_values_confirm_nothing_across_commits(values, commits):
    workspace = Workspace()
    for commit, value in zip(commits, values, strict=True):
        workspace.apply(update(value=value), commit=commit)

    assert workspace.memory.findings == {}


def test_time_that_does_not_change_is_an_ordinary_value():
    change = update(expires=("2030-01-01 00:00:00+00", "2030-01-01T00:00:00Z"))
    workspace = Workspace()
    workspace.apply(change)
    workspace.plan(change, commit="b")

    assert workspace.verdicts == {f"{QUEUE} expires": "perpetual"}


def test_runs_without_a_commit_share_one_within_their_upload():
    workspace = Workspace(commit="")
    workspace.apply(update(password=HIDDEN), upload=1)
    workspace.plan(update(password=HIDDEN), upload=1)

    assert workspace.verdicts == {f"{QUEUE} password": "perpetual"}


def test_resource_that_only_follows_a_perpetual_one_is_known_noise_at_every_commit():
    leader = replacement(forced_by="mode", mode=("FIFO", "fifo"))
    follower = update(RECORD, target=("old", UNKNOWN))
    workspace = Workspace()
    workspace.apply(leader, follower)
    workspace.plan(leader, follower, commit="b")
    nightly = workspace.plan(leader, follower)
    pull_request = workspace.plan(leader, follower, update(DISK, size=(1, UNKNOWN)), commit="c", tracked=False)

    assert workspace.verdicts == {MODE: "perpetual"}
    assert {(j.verdict, j.key) for j in nightly.judgements} == {("perpetual", workspace.finding.key)}
    assert judged(pull_request) == {MODE: "perpetual", f"{RECORD} target": "perpetual", f"{DISK} size": "new"}


@pytest.mark.parametrize("reason", ["replace_because_tainted", "replace_by_request"])
def test_deliberate_replacement_is_neither_drift_nor_perpetual(reason):
    change = replacement(reason=reason)
    workspace = settled(create(), create(RECORD))
    first = workspace.apply(change, update(RECORD, target=("old", UNKNOWN)))
    second = workspace.plan(change)

    assert set(judged(first).values()) == set(judged(second).values()) == {"new"}
    assert workspace.memory.findings == {}


def test_requested_replacement_does_not_end_a_perpetual_diff():
    workspace = confirmed(CASE)
    workspace.apply(replacement(reason="replace_by_request", mode=("FIFO", "fifo")))

    assert workspace.verdicts == {MODE: "perpetual"}


def test_environment_that_is_destroyed_and_made_again_has_no_findings():
    workspace = settled(create(size=1))
    for _ in range(3):
        workspace.plan(delete(), mode="destroy")
        workspace.apply(delete(), mode="destroy")
        workspace.apply(create(size=1))

    assert workspace.memory.findings == {}


def test_report_that_a_value_written_as_unknown_is_gone_is_suspected_at_any_commit():
    subnet = {"kind": "subnet", "name": "blue"}
    restore, lost = update(subnet=(None, [subnet])), update(subnet=([subnet], None))
    workspace = Workspace(commit="")
    workspace.apply(create(subnet=[subnet | {"name": UNKNOWN}]))
    workspace.plan(restore, drift=[lost])
    assert workspace.verdicts == {f"{QUEUE} subnet": "suspected"}

    workspace.apply(failing(restore), saved=True, errors=[error(address=QUEUE)])
    workspace.plan(restore)
    assert workspace.verdicts[f"{QUEUE} subnet"] == "perpetual"
