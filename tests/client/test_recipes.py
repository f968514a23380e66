"""The shell lines of docs/recipes.md, run against real OpenTofu."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.client.receiver import stored
from tests.programs import require
from tests.services import free_port

PROJECT = Path(__file__).parents[2]
LAUNCHER = PROJECT / "ingest/client/driftboard.sh"
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
ALWAYS_CHANGING = 'resource "terraform_data" "a" { input = timestamp() }\n'
FAILS_TO_APPLY = 'resource "terraform_data" "b" {\nprovisioner "local-exec" { command = "false" }\n}\n'


def read_blocks(heading):
    section = (PROJECT / "docs/recipes.md").read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"^```\w+\n(.*?)^```", section, re.MULTILINE | re.DOTALL)


# Each reader gives the commands that its system would run for `deploy` or for `drift`, stopping at a failure.
def github(task):
    event = {"deploy": "push", "drift": "schedule"}[task]
    for step in yaml.safe_load(read_blocks("GitHub Actions")[0])["jobs"]["infra"]["steps"]:
        _, operator, named = step.get("if", "event != none").split()
        if "run" in step and (named == f"'{event}'") == (operator == "=="):
            yield ["bash", "-ec", f"({step['run']}) || true" if step.get("continue-on-error") else step["run"]]


def gitlab(task):
    pipeline = yaml.safe_load(read_blocks("GitLab")[0])
    yield ["bash", "-eo", "pipefail", "-c", "\n".join(pipeline["default"]["before_script"] + pipeline[task]["script"])]


def jenkins(task):
    stages = {stage.partition("'")[0]: stage for stage in read_blocks("Jenkins")[0].split("stage('")}
    return (["sh", "-ec", line] for line in re.findall(r"\bsh '(.*?)'", stages["init"] + stages[task]))


def azure(task):
    steps = yaml.safe_load(read_blocks("Azure Pipelines")[0])["steps"]
    assert all(next(iter(step)) == "bash" for step in steps), "Azure tells a step's type by its first key"
    return (["bash", "-c", step["bash"]] for step in steps if step["displayName"] == task)


def shell(task):
    yield ["bash", "-c", read_blocks("Plain shell")[0], "bash", task]


def terragrunt(task):
    yield ["sh", "-c", read_blocks("Terragrunt")[0], "sh", task]


def atlantis(_task):
    workflow = yaml.safe_load(read_blocks("Atlantis")[0])["workflows"]["default"]
    variables = (
        "ATLANTIS_TERRAFORM_VERSION=1.11.5 HEAD_BRANCH_NAME=fix PULL_NUM=7 WORKSPACE=default PLANFILE=$PWD/x.tfplan"
    )
    for step in workflow["plan"]["steps"] + workflow["apply"]["steps"]:
        yield ["sh", "-c", f"cd infra; export {variables}; {step['run']}"]


def carry_out(commands):
    return next(filter(None, (subprocess.run(command).returncode for command in commands)), 0)


@pytest.fixture
def project(repository, job, tmp_path, monkeypatch):
    """A repository with a perpetual diff and the launcher, on a runner where the action has run."""
    require("tofu")
    require("curl")
    repository.commit({"infra/main.tf": ALWAYS_CHANGING, "ci/driftboard": LAUNCHER.read_text()})
    (job / "ci/driftboard").chmod(0o755)
    for name in ("GITHUB_PATH", "GITHUB_ENV", "GITHUB_STEP_SUMMARY", "RUNNER_TEMP"):
        monkeypatch.setenv(name, str(tmp_path / name))
    inputs = {"GITHUB_ACTION_PATH": str(PROJECT), "URL": "https://driftboard.test\nX=1", "SHA256": ""}
    subprocess.run(["bash", "-ec", ACTION["runs"]["steps"][0]["run"]], env=os.environ | inputs, check=True)
    folders = [(tmp_path / "GITHUB_PATH").read_text().strip(), str(Path(sys.executable).parent)]
    monkeypatch.setenv("PATH", os.pathsep.join(folders), prepend=os.pathsep)
    return repository


@pytest.fixture
def units(project, monkeypatch):
    require("terragrunt")
    monkeypatch.setenv("TG_TF_PATH", "tofu")
    backend = 'remote_state {\nbackend = "local"\nconfig = { path = "${get_terragrunt_dir()}/terraform.tfstate" }\n}\n'
    unit = 'include { path = find_in_parent_folders("root.hcl") }\nterraform { source = "../../modules//m" }\n'
    module = ALWAYS_CHANGING + 'terraform {\nbackend "local" {}\n}\n'
    project.commit(
        {
            "modules/m/main.tf": module,
            "live/root.hcl": backend,
            "live/a/terragrunt.hcl": unit,
            "live/b/terragrunt.hcl": unit,
        }
    )
    return project


@pytest.mark.parametrize("recipe", [github, gitlab, jenkins, azure, shell])
def test_a_recipe_plans_after_the_apply_and_passes_known_noise(project, receiver, recipe):
    receiver.replies = [stored(counts={"perpetual": 1})]

    assert carry_out(recipe("deploy")) == 0
    assert carry_out(recipe("drift")) == 0

    _, apply, after, scheduled = receiver.uploads
    assert b"Apply complete!" in apply.parts["log"]
    assert b"1 to change" in after.parts["log"]
    assert (scheduled["interval"], scheduled["exit_code"], scheduled["branch"]) == ("24h", "2", "main")


@pytest.mark.parametrize("recipe", [github, gitlab, jenkins, azure, shell, atlantis])
def test_with_driftboard_down_a_recipe_deploys_and_still_fails_for_a_failed_apply(project, job, monkeypatch, recipe):
    monkeypatch.setenv("DRIFTBOARD_URL", f"http://127.0.0.1:{free_port()}")

    assert carry_out(recipe("deploy")) == 0
    assert "terraform_data" in (job / "infra/terraform.tfstate").read_text()
    project.write({"infra/broken.tf": FAILS_TO_APPLY})
    assert carry_out(recipe("deploy")) == 1


def test_the_shell_recipe_sends_errors_and_fails_for_them(project, receiver):
    project.write({"infra/broken.tf": 'output "o" { value = var.missing }'})

    assert carry_out(shell("drift")) == 1
    assert b"undeclared input variable" in receiver.upload.parts["log"]


def test_the_github_recipe_goes_red_for_drift_and_says_why(project, receiver, tmp_path):
    receiver.replies = [stored(summary="1 undoes drift", counts={"drift": 1})]

    assert carry_out(github("drift")) == 2
    assert "1 undoes drift" in (tmp_path / "GITHUB_STEP_SUMMARY").read_text()
    assert (tmp_path / "GITHUB_ENV").read_text().count("\n") == 2


def test_actionlint_accepts_the_workflow_and_the_action(repository, job):
    workflow = re.sub(r"uses: your-org/\S+", "uses: ./", read_blocks("GitHub Actions")[0])
    # actionlint reads an action's inputs but not its steps, so these go in a workflow too.
    call = {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}
    steps = {
        "on": {"workflow_call": call},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    repository.write({".github/workflows/recipe.yml": workflow, ".github/workflows/steps.yml": yaml.safe_dump(steps)})
    shutil.copy(PROJECT / "action.yml", job)
    done = subprocess.run([require("actionlint")], capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr


def test_atlantis_and_a_nightly_job_meet_though_main_has_moved(connected, project, tmp_path):
    """The value is new on every run, so only an unchanged revision can confirm the diff."""
    project.git("remote", "set-url", "origin", "https://git.test/recipes/atlantis.git")
    assert carry_out(atlantis("deploy")) == 0
    assert carry_out(list(atlantis("deploy"))[:-1]) == 0
    project.commit({"other/main.tf": ""})

    assert carry_out(github("drift")) == 2
    (finding,) = connected.findings("recipes/atlantis/infra")
    assert (finding["kind"], finding["confirmed"]) == ("perpetual", True)
    assert carry_out(github("drift")) == 0


def test_a_unit_is_the_same_alone_in_a_whole_run_and_wrapped(units, client, receiver, job, monkeypatch):
    assert carry_out(terragrunt("drift")) == 0
    whole = receiver.upload
    expected = {f"{whole['workspace']}/{pair}" for pair in whole.facts["unit_revision"]}
    units.commit({"infra/other.tf": "", "ci/tofu": read_blocks("Terragrunt")[1]})
    (job / "ci/tofu").chmod(0o755)

    client("run", "--", "terragrunt", "plan", "--working-dir", "live/a")
    monkeypatch.setenv("TG_TF_PATH", str(job / "ci/tofu"))
    subprocess.run(["terragrunt", "plan", "-out=tfplan"], cwd="live/b", check=True)

    _, alone, wrapped = receiver.uploads
    assert {f"{upload['workspace']}={upload['revision']}" for upload in (alone, wrapped)} == expected
    assert (whole["exit_code"], alone["workspace"]) == ("2", "acme/infra/live/a")
    assert "plan_json" in wrapped.parts


def test_the_terragrunt_recipe_confirms_each_units_diff_though_main_has_moved(connected, units):
    units.git("remote", "set-url", "origin", "https://git.test/recipes/terragrunt.git")
    assert carry_out(terragrunt("deploy")) == 0
    subprocess.run(["ci/driftboard", "run", "--", "terragrunt", "apply", "-auto-approve", "--working-dir", "live/a"])
    units.commit({"infra/other.tf": ""})

    assert carry_out(terragrunt("drift")) == 2
    (finding,) = connected.findings("recipes/terragrunt/live/a")
    assert (finding["kind"], finding["confirmed"]) == ("perpetual", True)
