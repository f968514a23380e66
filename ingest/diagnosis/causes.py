"""Why a change would come back after every apply."""

from ingest.parsing.facts import Run


def name_causes(run: Run) -> None:
    for change in run.changes:
        if change.action == "create":
            change.cause = "recreated"
