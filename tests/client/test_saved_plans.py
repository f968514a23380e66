"""What goes with the log of real OpenTofu."""

import json
import os
import signal
import subprocess

import pytest

from tests.programs import require
from tests.services import wait_until

STACK = 'resource "terraform_data" "a" { input = "first" }\n'


@pytest.fixture
def tofu(job):
    (job / "main.tf").write_text(STACK)
    return require("tofu")


def addresses(upload):
    return [change["address"] for change in json.loads(upload.parts["plan_json"])["resource_changes"]]


def test_plan_and_apply_send_the_saved_plan_and_the_lock_file(client, receiver, job):
    (job / "net").mkdir()
    (job / "net/main.tf").write_text(STACK)
    (job / "net/.terraform.lock.hcl").write_text("# no providers\n")

    assert (
        client("run", "--", require("tofu"), "-chdir=net", "plan", "-out", "saved", "-detailed-exitcode").returncode
        == 2
    )
    assert client("run", "--", require("tofu"), "-chdir=net", "apply", "-parallelism", "2", "saved").returncode == 0

    plan, apply = receiver.uploads
    assert addresses(plan) == addresses(apply) == ["terraform_data.a"]
    assert plan.parts["lock_file"] == b"# no providers\n"
    assert plan["workspace"] == apply["workspace"]


def test_a_plan_saved_through_the_environment_is_found(client, receiver, tofu, monkeypatch):
    monkeypatch.setenv("TF_CLI_ARGS", "-input=false")
    monkeypatch.setenv("TF_CLI_ARGS_plan", "-out='my plan'")
    client("run", "--", tofu, "plan")

    assert addresses(receiver.upload) == ["terraform_data.a"]


def test_a_failed_plan_does_not_send_an_older_file(client, receiver, tofu, job):
    client("run", "--no-plan-json", "--", tofu, "plan", "-out=saved")
    (job / "main.tf").write_text("resource {")

    assert client("run", "--", tofu, "plan", "-out=saved").returncode == 1
    assert [list(upload.parts) for upload in receiver.uploads] == [["log"], ["log"]]
    assert b"Unclosed configuration block" in receiver.uploads[1].parts["log"]


def test_a_variable_file_is_not_taken_for_a_plan(client, tofu, job):
    (job / "prod.tfvars").write_text("")
    done = client("run", "--", tofu, "apply", "-auto-approve", "-var-file", "prod.tfvars")

    assert done.returncode == 0
    assert "show -json" not in done.stderr


def test_a_plan_that_cannot_be_shown_still_sends_the_log(client, receiver, tofu, job):
    (job / "saved").write_text("not a plan")
    done = client("run", "--", tofu, "apply", "saved")

    assert (done.returncode, list(receiver.upload.parts)) == (1, ["log"])
    assert "`show -json` failed" in done.stderr


def test_outputs_and_a_successful_init_are_not_sent(client, receiver, tofu, job):
    assert client("run", "--", tofu, "init").returncode == 0
    assert client("run", "--", tofu, "output", "-json").stdout == "{}\n"
    assert receiver.uploads == []

    (job / "main.tf").write_text('module "m" { source = "./missing" }')
    assert client("run", "--", tofu, "init").returncode == 1
    assert receiver.upload["exit_code"] == "1"


@pytest.mark.parametrize("words", ["show -json plan", "run --all -- output", "run --all -- init"])
def test_what_terragrunt_only_shows_is_not_sent(client, receiver, job, words):
    (job / "terragrunt").symlink_to(require("echo"))

    assert client("run", "--", job / "terragrunt", *words.split()).stdout == f"{words}\n"
    assert receiver.uploads == []


def test_a_setup_wrapper_does_not_publish_the_plan_as_a_step_output(client, receiver, tofu, job, monkeypatch):
    wrapper = job / "terraform"
    wrapper.write_text(f'#!/bin/sh\necho "[command]terraform-bin $*"\n{tofu} "$@" | tee -a "$GITHUB_OUTPUT"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("GITHUB_OUTPUT", str(job / "outputs"))
    client("run", "--", wrapper, "plan", "-out=saved")

    assert addresses(receiver.upload) == ["terraform_data.a"]
    assert "1 to add" in (job / "outputs").read_text()
    assert "planned_values" not in (job / "outputs").read_text()


def test_a_cancelled_apply_stops_gracefully_and_is_sent(program, receiver, tofu, job):
    provisioner = 'provisioner "local-exec" { command = "touch started; exec sleep 60" }'
    (job / "main.tf").write_text(f'resource "terraform_data" "a" {{\n{provisioner}\n}}\n')
    subprocess.run([tofu, "plan", "-out=saved"], check=True)
    with subprocess.Popen([*program, "run", "--", tofu, "apply", "saved"], start_new_session=True) as process:
        wait_until((job / "started").exists, "the provisioner")
        os.killpg(process.pid, signal.SIGTERM)

    assert process.returncode == 1
    assert b"Gracefully shutting down" in receiver.upload.parts["log"]
    assert b"Two interrupts" not in receiver.upload.parts["log"]
    assert "terraform_data" in (job / "terraform.tfstate").read_text()
