"""The recorded histories, for tests of every layer."""

import json
from pathlib import Path

HISTORIES = Path(__file__).parent / "histories"


def history_names(pattern="*"):
    return sorted(file.parent.name for file in HISTORIES.glob(f"{pattern}/history.json"))


def history(name):
    return json.loads((HISTORIES / name / "history.json").read_text(encoding="utf-8"))


def recorded(name, file):
    return (HISTORIES / name / file).read_bytes()


def parameters_of(run, prefix=""):
    """The query with which one of a history's runs is uploaded."""
    given = {key: run[key] for key in ("commit", "branch", "pr", "started_at", "exit_code") if run.get(key) is not None}
    return given | {"workspace": prefix + run["workspace"]}
