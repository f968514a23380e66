"""From the errors that a log prints to the faults behind them."""

from ingest.diagnosis.fingerprints import digest
from ingest.parsing.facts import Run


def diagnose_errors(runs: list[Run], exit_code: int | None) -> None:
    for run in runs:
        for error in run.errors:
            error.normalised = error.summary
            error.fingerprint = digest(error.normalised)
