"""What a Terraform, OpenTofu or Terragrunt command line is going to do. Any other command is taken as it comes."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

TERRAFORM = re.compile(r"(?:terraform|tofu)(?:[-_]?v?[\d.]+|-bin)?(?:\.exe)?")  # Atlantis has `terraform1.11.4`
TERRAGRUNT = re.compile(r"terragrunt(?:[-_]?v?[\d.]+)?(?:\.exe)?")
RUNS = {"plan", "apply", "destroy", "refresh"}
# Among Terragrunt's words the first of these is the command: `show plan` names a file.
ACTIONS = {*RUNS, "init", "show", "output"}
# Flags whose value may be the next word, which is then not a plan file.
FLAGS_WITH_VALUES = {
    *("backup", "chdir", "exclude", "exclude-file", "generate-config-out", "lock-timeout", "out", "parallelism"),
    *("replace", "state", "state-out", "target", "target-file", "var", "var-file"),
    *("working-dir", "terragrunt-working-dir"),
}


class Invocation(NamedTuple):
    folder: Path
    program: str = ""  # set only for Terraform and OpenTofu themselves
    action: str | None = None  # None for a command of unknown kind
    plan_file: Path | None = None
    single_unit: bool = False  # known to work on this folder alone

    def is_worth_sending(self, exit_code: int) -> bool:
        """`output`, `show` and `state` print secrets and prove nothing; `init` matters when it fails."""
        return self.action is None or self.action in RUNS or (self.action == "init" and exit_code != 0)

    def stamp_plan(self) -> int | None:
        """When the plan file was written, if there is one."""
        with suppress(OSError):
            return self.plan_file.stat().st_mtime_ns if self.plan_file else None
        return None

    def show_plan(self, timeout: float) -> bytes:
        """The saved plan as JSON. Raises OSError or SubprocessError."""
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("TF_CLI_ARGS", "TF_LOG"))
        }
        # The setup-terraform and setup-opentofu wrappers would publish the plan, secrets and all, as the step's output.
        environment["GITHUB_OUTPUT"] = os.devnull
        shown = subprocess.run(
            [self.program, f"-chdir={self.folder}", "show", "-json", str(self.plan_file)],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
            check=True,
        )
        # Older versions of those wrappers print lines of their own around the document.
        return next((line for line in shown.stdout.splitlines() if line.startswith(b"{")), b"")


def read_invocation(command: list[str]) -> Invocation:
    name = Path(command[0]).name
    flags, words = _split(command[1:])
    if TERRAGRUNT.fullmatch(name):
        return _read_terragrunt(flags, words)
    if not TERRAFORM.fullmatch(name):
        return Invocation(Path.cwd())
    folder = Path.cwd() / flags.get("chdir", "")
    action = words[0] if words and not flags.keys() & {"help", "h"} else ""
    plan_file = ""
    if action == "plan":
        plan_file = flags.get("out") or _read_default_flags().get("out", "")
    elif action == "apply" and len(words) > 1:
        plan_file = words[-1]
    return Invocation(folder, command[0], action, folder / plan_file if plan_file else None, single_unit=True)


def _read_terragrunt(flags: dict[str, str], words: list[str]) -> Invocation:
    """Its saved plans are left alone: `terragrunt show` would run the unit's hooks again."""
    places = (flags.get("working-dir"), flags.get("terragrunt-working-dir"), os.environ.get("TG_WORKING_DIR"))
    folder = Path.cwd() / next(filter(None, places), "")
    action = next((word for word in words if word in ACTIONS), "")
    many = flags.keys() & {"all", "a", "graph", "filter"} or {"run-all", "stack"} & {*words} or os.environ.get("TG_ALL")
    return Invocation(folder, action=action, single_unit=not many)


def _read_default_flags() -> dict[str, str]:
    defaults = " ".join(os.environ.get(name, "") for name in ("TF_CLI_ARGS", "TF_CLI_ARGS_plan"))
    with suppress(ValueError):  # an unclosed quote, which Terraform will report
        return _split(shlex.split(defaults))[0]
    return {}


def _split(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """The flags, with one dash or two, and the other words."""
    flags, words = {}, []
    remaining = iter(arguments)
    for argument in remaining:
        if argument.startswith("-"):
            name, equals, value = argument.lstrip("-").partition("=")
            flags[name] = next(remaining, "") if name in FLAGS_WITH_VALUES and not equals else value
        else:
            words.append(argument)
    return flags, words
