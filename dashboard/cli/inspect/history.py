"""Files in the order given, as the history of a workspace, through the tracker that the server uses."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from msgspec import Struct, field

from ingest.diagnosis.advice import Advice, advise_diff, advise_drift, advise_error, advise_unapplied
from ingest.parsing.facts import Run
from ingest.tracking.records import Finding, Step
from ingest.tracking.tracker import Memory, track

# Logs hold no dates. Only the order counts.
_START = datetime(2000, 1, 1, tzinfo=UTC)


class History(Struct):
    """One workspace: the files' own, or a Terragrunt unit or Atlantis project in them."""

    unit: str
    # A run's id is its place in these two lists.
    runs: list[Run] = []
    files: list[str] = []
    memory: Memory = field(default_factory=Memory)
    # What resolved each finding that is resolved, and the run that did.
    resolutions: dict[str, tuple[str, int]] = {}

    def add(self, run: Run, file: str, upload: int, commit: str) -> None:
        number = len(self.runs)
        self.runs.append(run)
        self.files.append(file)
        step = Step(number, upload, run, _START + timedelta(minutes=number), commit=commit)
        for event in track(self.memory, step, self.runs.__getitem__).events:
            if event.type == "resolved":
                self.resolutions[event.key] = (event.note, number)


def replay(files: Sequence[tuple[str, list[Run]]], commits: Sequence[str]) -> list[History]:
    """`commits` has one for each file, one for all, or none."""
    histories: dict[str, History] = {}
    for upload, (file, runs) in enumerate(files):
        commit = commits[upload % len(commits)] if commits else ""
        for run in runs:
            histories.setdefault(run.unit, History(run.unit)).add(run, file, upload, commit)
    return [histories[unit] for unit in sorted(histories)]


def advise(finding: Finding) -> Advice:
    if finding.error:
        return advise_error(
            finding.error,
            addresses=finding.addresses,
            flags=finding.flags,
            upgrade=finding.upgrade,
            tainted=finding.tainted,
            cleared_by_retry=finding.cleared_by_retry,
            provider_source=finding.provider_source,
        )
    address, attribute, leaves, action = finding.address, finding.attribute, finding.leaves, finding.action
    if finding.kind == "unapplied":
        return advise_unapplied(address=address, action=action, failing=bool(finding.linked))
    if finding.kind == "drift":
        return advise_drift(address=address, attribute=attribute, leaves=leaves, action=action, flags=finding.flags)
    return advise_diff(
        finding.cause,
        address=address,
        attribute=attribute,
        leaves=leaves,
        action=action,
        flags=finding.flags,
        confirmed=finding.confirmed,
        upgrade=finding.upgrade,
        provider_source=finding.provider_source,
    )
