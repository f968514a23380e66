"""One commit, but not one configuration: variables, data sources and `-replace` differ from run to run."""

import json

import pytest

from ingest.parsing.values import UNKNOWN
from tests.tracking.building import (
    DISK,
    HIDDEN,
    QUEUE,
    RECORD,
    Workspace,
    confirmed,
    create,
    error,
    failing,
    replacement,
    settled,
    update,
)

FOLLOWERS = [
    update(RECORD, target=("old", UNKNOWN)),
    update(RECORD, targets=(["old", "fixed"], ["fixed", UNKNOWN, UNKNOWN])),
    update(RECORD, password=HIDDEN),
    replacement(RECORD, reason="replace_by_triggers"),
]
STAMP = update(DISK, stamp=("2026-01-01T00:00:00Z", UNKNOWN))


def deploy(number):
    return replacement(forced_by="image", image=(f"v{number - 1}", f"v{number}"))


@pytest.mark.parametrize("follower", FOLLOWERS)
@pytest.mark.parametrize("leader", [deploy, lambda _: replacement(reason="replace_by_request")])
def test_what_follows_each_deployment_or_requested_replacement_is_neither_drift_nor_perpetual(leader, follower):
    workspace = settled(create(image="v0"), create(RECORD, target=UNKNOWN, targets=UNKNOWN, password=HIDDEN[0]))
    for number in (1, 2, 3):
        workspace.plan(leader(number), follower)
        workspace.apply(leader(number), follower, saved=True)

    assert workspace.memory.findings == {}


def test_unknown_that_comes_back_by_itself_is_confirmed_and_stays_so_beside_a_deployment():
    workspace = Workspace()
    workspace.apply(deploy(1), STAMP)
    workspace.apply(deploy(2), STAMP)
    assert workspace.verdicts == {}

    workspace.plan(STAMP)
    workspace.plan(deploy(3), STAMP)
    assert workspace.verdicts == {f"{DISK} stamp": "perpetual"}


def test_change_that_never_gets_applied_does_not_hold_up_a_confirmation():
    workspace = Workspace()
    workspace.apply(failing(create()), STAMP, errors=[error(address=QUEUE)])
    workspace.plan(create(), STAMP)

    assert workspace.verdicts[f"{DISK} stamp"] == "perpetual"


def test_value_that_is_shown_is_confirmed_beside_a_deployment():
    shouting = update(DISK, mode=("SSD", "ssd"))
    workspace = Workspace()
    workspace.apply(deploy(1), shouting)
    workspace.plan(deploy(2), shouting)

    assert workspace.verdicts == {f"{DISK} mode": "perpetual"}


def test_requested_replacements_do_not_erase_what_was_written():
    workspace = settled(create(image="v0"))
    for _ in range(2):
        workspace.apply(replacement(reason="replace_by_request"))
    workspace.plan()
    workspace.plan(deploy(1))

    assert workspace.verdicts == {}


def test_deployments_that_rewrite_a_document_with_defaults_in_it_are_just_changes():
    def containers(number, **defaults):
        return json.dumps([{"name": "app", "image": f"v{number}", **defaults}])

    workspace = settled(create(containers=containers(0)))
    for number in (1, 2, 3):
        change = update(containers=(containers(number - 1, essential=True), containers(number)))
        workspace.plan(change)
        workspace.apply(change, saved=True)

    assert workspace.memory.findings == {}


@pytest.mark.parametrize(
    "lists",
    [
        [(["a", "b", "c", "d"][n:], ["a", "b", "c", "d"][n + 1 :]) for n in range(3)],
        [([{"image": f"v{n}", "cpu": 1}], [{"image": f"v{n + 1}"}]) for n in range(3)],
    ],
)
def test_block_that_heads_somewhere_new_in_each_apply_is_not_confirmed(lists):
    workspace = Workspace()
    for members in lists:
        workspace.apply(update(members=members))

    assert "perpetual" not in workspace.verdicts.values()


def test_failing_to_write_a_value_that_was_never_written_is_no_try():
    change = update(timeout=("1m0s", "90s"))
    workspace = Workspace()
    workspace.apply(create(timeout="60s"))
    workspace.apply(failing(change), errors=[error(address=QUEUE)])
    workspace.plan(change)

    assert workspace.verdicts[f"{QUEUE} timeout"] == "unapplied"


def test_confirmed_block_stays_confirmed_beside_a_requested_replacement():
    workspace = confirmed(update(DISK, rule=([{"id": "a"}], [{"id": UNKNOWN}])))
    workspace.plan(replacement(reason="replace_by_request"), update(DISK, rule=([{"zone": "b"}], [{"zone": UNKNOWN}])))

    assert workspace.verdicts == {f"{DISK} rule": "perpetual"}
