"""The command line: `upload`, `run` and `import`."""

from __future__ import annotations

import argparse


def main(argv: list[str]) -> int:
    """Carry out a command line, and return the exit code."""
    parser = argparse.ArgumentParser(prog="driftboard")
    parser.add_argument("action", choices=["upload", "run", "import"])
    action = parser.parse_known_args(argv)[0].action
    parser.error(f"{action} is not built yet")
