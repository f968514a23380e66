"""An upload's verdict, as a pipeline prints it and gates on it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings

from ingest.models import Event, Finding, Run, Upload
from ingest.models.packing import index_key

# The names that a gate can ask for, each with its phrase for one and for several.
PHRASES = {
    "error": ("1 error", "{} errors"),
    "new": ("1 change is yours", "{} changes are yours"),
    "new-perpetual": ("1 is a newly confirmed perpetual diff", "{} are newly confirmed perpetual diffs"),
    "perpetual": ("1 is a known perpetual diff", "{} are known perpetual diffs"),
    "drift": ("1 undoes drift", "{} undo drift"),
    "unapplied": ("1 is merged but not applied", "{} are merged but not applied"),
    "muted": ("1 is muted", "{} are muted"),
}
LABELS = {
    "error": "Error",
    "new": "Yours",
    "new-perpetual": "Newly perpetual",
    "perpetual": "Known perpetual",
    "drift": "Undoes drift",
    "unapplied": "Already unapplied",
    "muted": "Muted",
}
MAX_TABLE_ROWS = 50


@dataclass(frozen=True)
class Item:
    """The verdict on one attribute of a planned change, or one error."""

    verdict: str
    workspace: str
    address: str
    # The attribute, or the error's summary.
    subject: str
    url: str


@dataclass
class Verdict:
    # False where a log was not wholly understood or a plan was partial: a gate must not pass on it.
    complete: bool
    summary: str
    # Resource instances by verdict, and errors.
    counts: dict[str, int]
    markdown: str


def verdict_of(upload: Upload) -> Verdict | None:
    if upload.status != Upload.Status.PROCESSED:
        return None
    runs = list(upload.runs.select_related("workspace", "assessment").order_by("position"))
    if not all(hasattr(run, "assessment") for run in runs):
        return None  # It has been read again, and awaits the replay.
    # A job that plans, applies and plans again is judged by where it ends.
    last = {run.workspace_id: run for run in runs} | {run.workspace_id: run for run in runs if run.stage == "plan"}
    items = [*_errors(runs), *_changes(upload, list(last.values()))]
    subjects = {(i.verdict, i.workspace, i.address, i.subject if i.verdict == "error" else "") for i in items}
    counts = dict.fromkeys(PHRASES, 0) | Counter(verdict for verdict, *_ in subjects)
    complete = all(run.complete and not run.assessment.overlaps_apply for run in last.values())
    summary = _summary(counts, complete=complete, changes=any(run.change_count for run in last.values()))
    counts["perpetual"] += counts["new-perpetual"]
    return Verdict(complete, summary, counts, _markdown(upload, summary, items))


def _errors(runs: list[Run]) -> Iterator[Item]:
    for run in runs:
        faults = {error.fingerprint: error for error in run.facts.errors} if run.error_count else {}
        for error in faults.values():
            yield Item("error", run.workspace.name, error.address or "", error.summary, run.get_absolute_url())


def _changes(upload: Upload, runs: list[Run]) -> Iterator[Item]:
    rows = Finding.objects.filter(workspace__in=[run.workspace_id for run in runs]).only("workspace", "key", "muted")
    findings = {(row.workspace_id, row.key): row for row in rows}
    events = Event.objects.filter(run__upload=upload, type__in=("opened", "reopened", "confirmed"))
    just_found = set(events.values_list("finding", flat=True))
    for run in runs:
        for judgement in run.assessment.judgements:
            finding = findings.get((run.workspace_id, index_key(judgement.key)))
            # What did not hold may be a hand edit, so a gate treats it as drift.
            verdict: str = "drift" if judgement.verdict == "suspected" else judgement.verdict
            if finding and finding.muted:
                verdict = "muted"
            elif finding and verdict == "perpetual" and finding.pk in just_found:
                verdict = "new-perpetual"
            url = (finding or run).get_absolute_url()
            yield Item(verdict, run.workspace.name, judgement.address, judgement.attribute, url)


def _summary(counts: dict[str, int], *, complete: bool, changes: bool) -> str:
    phrases = [PHRASES[name][count > 1].format(count) for name, count in counts.items() if count]
    if not complete and not counts["error"]:
        phrases.append("the run is incomplete, so it may hold more")
    summary = "; ".join(phrases) or ("nothing to report" if changes else "no changes")
    return summary[0].upper() + summary[1:]


def _markdown(upload: Upload, summary: str, items: list[Item]) -> str:
    lines = [f"**Driftboard** ({_code(upload.workspace_name)}): [{summary}]({_link(upload.get_absolute_url())})"]
    if items:
        lines += ["", "| Verdict | Resource | What |", "|---|---|---|"]
    for item in sorted(items, key=lambda item: list(LABELS).index(item.verdict))[:MAX_TABLE_ROWS]:
        unit = "" if item.workspace == upload.workspace_name else f" in {_code(item.workspace)}"
        label = f"[{LABELS[item.verdict]}]({_link(item.url)})"
        lines.append(f"| {label} | {_code(item.address)}{unit} | {_code(item.subject)} |")
    if len(items) > MAX_TABLE_ROWS:
        lines += ["", f"And {len(items) - MAX_TABLE_ROWS} more."]
    return "\n".join(lines) + "\n"


def _link(path: str) -> str:
    return f"{settings.PUBLIC_URL}{path}"


def _code(text: str) -> str:
    """A code span, in which mentions and links stay text. A bar or backtick would end it, so lookalikes stand in."""
    text = re.sub(r"\s+", " ", text[:200]).replace("`", "'").replace("|", "¦")
    return f"`{text}`" if text.strip() else ""
