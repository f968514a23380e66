"""`driftboard run`: run a command and send what it printed. No fault of the client may change how it ends."""

from __future__ import annotations

import subprocess
import time
from argparse import Namespace
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from . import console
from .ci import describe_job
from .deadline import Deadline
from .delivery import deliver, give_up, list_facts, read_lock_file, start_budget
from .invocation import Invocation, read_invocation
from .process import Outcome, run_command
from .signals import catching_signals
from .stack import Stack, survey_stack
from .upload import Part, Upload

NOT_FOUND, NOT_EXECUTABLE = 127, 126  # as in a shell
# GitHub kills a cancelled job 10 seconds after its first signal, and 2.5 after its second.
AFTER_CANCELLING = 5
AFTER_A_LATE_SIGNAL = 2


def run(options: Namespace) -> int:
    invocation = read_invocation(options.command)
    folder = Path(options.dir or invocation.folder)
    began = time.monotonic()
    stack = _survey(folder, options.timeout / 2)
    spent = time.monotonic() - began
    # A plan that fails leaves the file of an earlier one in place.
    stale_plan = invocation.stamp_plan() if invocation.action == "plan" else None

    signals: SimpleQueue[int | None] = SimpleQueue()
    with catching_signals(signals.put):
        try:
            outcome = run_command(options.command, signals)
        except OSError as error:
            console.say(f"{options.command[0]} cannot be run: {error.strerror}.")
            return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
        if not invocation.is_worth_sending(outcome.exit_code):
            return outcome.exit_code
        if isinstance(stack, Exception):
            return give_up(f"The repository could not be read: {stack}.", outcome.exit_code, options)

        deadline = start_budget(options, spent)
        if outcome.cancelled or not signals.empty():
            deadline.shorten(AFTER_CANCELLING)
        with catching_signals(lambda _number: deadline.shorten(AFTER_A_LATE_SIGNAL)):
            try:
                upload = _gather(options, invocation, folder, stack, outcome)
                if options.plan_json and invocation.stamp_plan() not in (None, stale_plan):
                    upload.parts.update(_show_plan(invocation, deadline))
                return deliver([upload], outcome.exit_code, options, deadline)
            except Exception as error:
                return give_up(f"{type(error).__name__}: {error}", outcome.exit_code, options)


def _survey(folder: Path, seconds: float) -> Stack | Exception:
    """Before the command starts, as an apply may write to tracked files."""
    try:
        return Deadline(seconds).call(partial(survey_stack, folder, describe_job()))
    except Exception as error:
        return error


def _gather(options: Namespace, invocation: Invocation, folder: Path, stack: Stack, outcome: Outcome) -> Upload:
    facts = [
        *list_facts(options, stack, folder, single_unit=invocation.single_unit),
        ("started_at", outcome.started_at.isoformat()),
        ("finished_at", outcome.finished_at.isoformat()),
        ("exit_code", str(outcome.exit_code)),
    ]
    return Upload({"log": outcome.log, **read_lock_file(folder)}, facts)


def _show_plan(invocation: Invocation, deadline: Deadline) -> dict[str, Part]:
    """It may take up to half of the time, so that the log still gets through."""
    try:
        if document := invocation.show_plan(deadline.remaining / 2):
            return {"plan_json": Part(document)}
        fault = "printed no plan"
    except subprocess.TimeoutExpired:
        fault = "took too long"
    except (OSError, subprocess.SubprocessError):
        fault = "failed"
    console.say(f"`show -json` {fault}, so the log goes without it.")
    return {}
