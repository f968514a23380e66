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
