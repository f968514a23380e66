"""Logs of whole jobs: several commands, several units, errors."""

import json

import pytest

from ingest.parsing.upload import parse
from tests.parsing.samples import APPLIED, NO_CHANGES, PROGRESS, REFRESH, json_update, run, runs, update

INIT = (
    "Initializing the backend...\n- Installed acme/demo v1.2.3 (signed)\nOpenTofu has been successfully initialized!\n"
)
SAVED = "\nSaved the plan to: tfplan\n"
STARTED = "demo_thing.x: Modifying... [id=t-1]\n"
ERROR = '\nError: got 500\n\n  with demo_thing.x,\n  on main.tf line 3, in resource "demo_thing" "x":\n   3: x {\n\n'


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (INIT + REFRESH + update() + PROGRESS + APPLIED, [("apply", "applied", True)]),
        (update() + SAVED + PROGRESS + APPLIED, [("plan", "changes", True), ("apply", "applied", False)]),
        (update() + "$ tofu apply p\n" + PROGRESS + APPLIED, [("plan", "changes", True), ("apply", "applied", False)]),
        (REFRESH + update() + SAVED + update(), [("plan", "changes", True)]),
        (PROGRESS + APPLIED + REFRESH + NO_CHANGES, [("apply", "applied", False), ("plan", "no_changes", True)]),
        (update() + "\nError: Saved plan is stale\n", [("plan", "changes", True), ("apply", "failed", False)]),
        (REFRESH + ERROR + REFRESH + NO_CHANGES, [("plan", "failed", False), ("plan", "no_changes", True)]),
        (2 * (REFRESH + update()), [("plan", "changes", True)]),
        (update() + "  Enter a value: " + STARTED + ERROR, [("apply", "failed", True)]),
        (NO_CHANGES + f"##[group]Run a/b@v1\nwith:\n{ERROR}##[endgroup]\n", [("plan", "no_changes", True)]),
        (f"##[group]Run tofu plan\n{NO_CHANGES}##[endgroup]\n", [("plan", "no_changes", True)]),
        (INIT + ERROR, [("plan", "failed", False)]),
        (update() + "Error: Resource not accessible by integration\n", [("plan", "changes", True)]),
    ],
)
def test_a_job_is_split_into_its_runs(log, expected):
    assert [(one.stage, one.outcome, one.shows_plan) for one in runs(log)] == expected


@pytest.mark.parametrize(
    ("progress", "exit_code", "expected"),
    [
        (PROGRESS + APPLIED, 0, ("completed", None, 62)),
        (STARTED + "demo_thing.x: Still modifying... [id=a, b, 00m10s elapsed]\n" + ERROR, 1, ("failed", "update", 10)),
        ("demo_thing.y: Creating...\n" + ERROR, 1, ("not_started", None, None)),
        (STARTED, None, (None, None, None)),
        (STARTED, 137, ("failed", "update", None)),
    ],
)
def test_each_change_has_its_result(progress, exit_code, expected):
    change = run(update() + progress, exit_code=exit_code).changes[0]

    assert (change.result, change.failed_step, change.seconds) == expected


def test_a_replacement_that_creates_first_is_one_change():
    log = "a_b.c: Creating...\na_b.c: Creation complete after 1s [id=2]\na_b.c (deposed object 9f): Destroying...\n"
    (change,) = run(log + ERROR).changes

    assert (change.action, change.deposed, change.result, change.failed_step) == ("replace", "", "failed", "delete")


def test_versions_come_from_init_and_from_the_lock_file():
    lock = b'provider "registry.opentofu.org/hashicorp/aws" {\n  version = "5.31.0"\n}\n'

    assert run(INIT + update(), lock_file=lock).providers == {"acme/demo": "1.2.3", "hashicorp/aws": "5.31.0"}


def test_a_plain_error_is_unwrapped_and_ends_before_the_trailer():
    detail = "word " * 20
    log = f"{ERROR}{detail[:74]}\n{detail[75:]}\nError: Process completed with exit code 1.\n"
    (error,) = run(log).errors

    assert (error.summary, error.detail, error.address, error.line) == ("got 500", detail.strip(), "demo_thing.x", 3)


@pytest.mark.parametrize(
    "opening",
    [
        "Error: Error running command 'x': exit status 1. Output: ",
        "Error: failed\n\nError running command 'x': Output: ",
    ],
)
def test_what_a_failed_provisioner_printed_is_part_of_its_error(opening):
    output = f"first\n{update()}{ERROR}Error: last\n"
    printed = "".join(f"demo_thing.x (local-exec): {line}\n" for line in output.splitlines())
    apply = run(f"{STARTED}{printed}\n{opening}{output}\n\nError: another\n")

    assert [error.summary == "another" for error in apply.errors] == [False, True]


def test_a_long_line_that_a_provisioner_printed_is_known_once_wrapped():
    line = "Error: " + "word " * 20
    detail = f"Error running command 'x': Output: a\n\n{line[:76]}\n{line[77:]}\n"

    assert len(run(f"{STARTED}demo_thing.x (local-exec): {line}\n{ERROR}{detail}").errors) == 1


def test_a_line_of_a_summary_may_start_like_an_error():
    (error,) = run(STARTED + ERROR.replace("got 500", "got 500\nError: disk full")).errors

    assert (error.summary, error.address) == ("got 500\nError: disk full", "demo_thing.x")


def test_powershell_does_not_part_an_error_from_its_apply():
    record = (
        "tofu : ╷\nAt line:1 char:1\n+ tofu apply 2>&1\n+ ~~~~~\n    + CategoryInfo : NotSpecified\n"
        "    + FullyQualifiedErrorId : NativeCommandError\n \n"
    )
    apply = run(f"{STARTED}{record}│ Error: got 500\n╵\n")

    assert (apply.changes[0].result, [error.summary for error in apply.errors]) == ("failed", ["got 500"])


def test_prose_below_a_provider_bug_is_not_its_detail():
    detail = "This is a bug in the provider, which should be reported in the provider's own\nissue tracker."
    (error,) = run(f"{ERROR}{detail}\n\nAny ideas?\n").errors

    assert error.detail.endswith("issue tracker.")


def test_a_crash_keeps_its_trace():
    trace = "panic: oops\n\ngoroutine 1 [running]:\nmain.f()\n\tmain.go:5 +0x1"
    plugin = "terraform-provider-demo_v1.2.3 plugin"
    crash = run(f"Stack trace from the {plugin}:\n\n{trace}\n\nError: The {plugin} crashed!\n\nA bug.\n")

    assert [(error.trace, error.detail) for error in crash.errors] == [(trace, "A bug.")]
    assert crash.providers == {"demo": "1.2.3"}
    assert [error.summary for error in run(trace + "\n").errors] == ["panic: oops"]


@pytest.mark.parametrize(
    "entry",
    [
        'Received: tf_http_res_body="disk full" tf_http_res_status_code=500 tf_resource_type=demo_thing',
        "Response:\n---[ RESPONSE ]---\nHTTP/1.1 500 Oops\nSet-Cookie: a\n\ndisk full\n" + "-" * 40,
    ],
)
def test_an_error_gets_its_response_from_the_debug_log(entry):
    (error,) = run(f"{STARTED}2026-01-02T03:04:05.123Z [DEBUG] {entry}\n{ERROR}").errors

    assert error.response == "HTTP 500\ndisk full"


@pytest.mark.parametrize(
    "prefix",
    [
        lambda unit, line: f"14:27:45.422 STDOUT [{unit}] tofu: {line}",
        lambda unit, line: f"time=2026-01-02T03:04:05Z level=stdout prefix={unit} tf-path=tofu msg={line}",
        lambda unit, line: json.dumps({"time": "", "level": "stdout", "working-dir": unit, "msg": line + "\n"}),
        lambda unit, line: f"[/{unit}] {line}",
    ],
)
def test_interleaved_units_are_told_apart(prefix):
    pairs = zip(update().split("\n"), update("~ size = 1 -> 3").split("\n"), strict=True)
    log = "".join(f"{prefix('app', one)}\n{prefix('data/db', other)}\n" for one, other in pairs)

    assert [(one.unit, one.complete, one.changes[0].leaves[0].after) for one in runs(log)] == [
        ("app", True, 2),
        ("data/db", True, 3),
    ]


@pytest.mark.parametrize("units", [[""], ["app", "data/app"]])
def test_a_units_init_and_plan_meet_though_terragrunt_names_their_folders_differently(units):
    def record(folder, text):
        return json.dumps({"time": "", "level": "info", "working-dir": folder, "tf-path": "tofu", "msg": text}) + "\n"

    inits = [record(f"/ci/live/{unit}".rstrip("/"), "Initializing the backend...") for unit in units]
    log = "".join([*inits, *(record(unit, NO_CHANGES) for unit in units)])

    assert [(one.unit, one.complete) for one in runs(log)] == [(unit, True) for unit in units]


def test_a_scripts_log_level_is_no_unit():
    assert [one.unit for one in runs("[INFO] Initializing the backend\n" + NO_CHANGES)] == [""]


def test_units_without_prefixes_prove_nothing():
    log = "17:44:32.092 INFO   - Unit a\n- Unit b\n" + update() + NO_CHANGES

    assert [one.complete for one in runs(log)] == [False, False]


def test_terragrunt_can_fail_before_the_tool_starts():
    failed = run("14:27:45.422 ERROR  [app] Error: Unsupported attribute\n14:27:45.422 ERROR  [app]   on x line 3\n")

    assert (failed.unit, [error.summary for error in failed.errors]) == ("app", ["Unsupported attribute"])


def test_each_atlantis_project_is_a_unit():
    log = (
        f"### 1. dir: `net` workspace: `default`\n```diff\n{update()}```\n"
        f"### 2. dir: `app` workspace: `prod`\n```diff\n{NO_CHANGES}```\n"
    )

    assert [(one.unit, one.outcome) for one in runs(log)] == [("net", "changes"), ("app/prod", "no_changes")]


def test_an_output_that_atlantis_moved_to_the_margin_keeps_its_heredoc():
    outputs = "\nChanges to Outputs:\n+ motd = <<-EOT\n        a\n        - b\n    EOT\n"
    plan = run(f"Ran Plan for dir: `.` workspace: `default`\n```diff\n{update()}{outputs}```\n")

    assert (plan.complete, plan.outputs[0].after) == (True, "a\n- b")


def test_a_json_plan_gives_its_values_to_the_apply_that_carried_it_out():
    apply = run(PROGRESS + APPLIED, plan_json=json_update({"a": 1}, {"a": 2}).encode())

    assert (apply.shows_plan, apply.complete) == (True, True)
    assert [(change.result, change.leaves[0].after) for change in apply.changes] == [("completed", 2)]


@pytest.mark.parametrize("plan_json", [b"{", b"PK\x03\x04", json_update({"a": 1}, {"a": 2}).encode()])
def test_a_bad_or_stale_json_plan_does_not_lose_the_log(plan_json):
    plan = run(NO_CHANGES, plan_json=plan_json)

    assert plan.outcome == "no_changes"
    assert "plan_json was ignored" in plan.warnings[0].summary


@pytest.mark.parametrize("layout", [{}, {"indent": 2}, {"indent": 2, "sort_keys": True}])
def test_a_json_plan_printed_in_a_log_is_used_and_not_kept(layout):
    top = {"configuration": {"root_module": {}}}
    plan = json.loads(json_update({"a": "old"}, {"a": "hunter2"}, after_sensitive={"a": True}, top=top))
    parsed = parse(f"{update('~ a = (sensitive value)')}{json.dumps(plan, **layout)}\nDone\n".encode())

    assert "hunter2" not in parsed.log
    assert parsed.log.endswith("Done\n")
    assert (parsed.secrets, parsed.runs[0].changes[0].leaves[0].after) == ({"hunter2"}, "hunter2")


def test_secrets_are_gathered_wherever_a_plan_marks_them():
    resource = {"values": {"a": ["in-state", "open"]}, "sensitive_values": {"a": [True, False]}}
    provider = {"expressions": {"token": {"constant_value": "in-provider"}, "region": {"constant_value": "eu"}}}
    top = {
        "variables": {"v": {"value": "in-variable"}},
        "planned_values": {"outputs": {"o": {"sensitive": True, "value": "in-output"}}},
        "prior_state": {"values": {"root_module": {"child_modules": [{"resources": [resource]}]}}},
        "configuration": {"provider_config": {"p": provider}, "root_module": {"variables": {"v": {"sensitive": True}}}},
    }

    assert parse(json_update({}, {}, top=top).encode()).secrets == {
        "in-state",
        "in-provider",
        "in-variable",
        "in-output",
    }


def test_unmarked_inputs_are_secrets_by_their_names():
    call = {
        "expressions": {"api_key": {"constant_value": "in-call"}, "token": {"references": ["var.db"]}},
        "module": {"variables": {"password": {"default": "in-default"}}},
    }
    top = {
        "variables": {"db": {"value": {"password": "in-variable", "user": "app"}}, "key_name": {"value": "deploy"}},
        "configuration": {"root_module": {"module_calls": {"m": call}}},
    }

    assert parse(json_update({}, {}, top=top).encode()).secrets == {"in-call", "in-default", "in-variable"}
