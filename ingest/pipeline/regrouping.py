"""Carries error findings over to new fingerprints, with their ids, triage and what was said of them."""

from collections import defaultdict

from ingest.models import Finding, Sighting, Triage, Workspace
from ingest.models.packing import index_key
from ingest.pipeline.replay import Replay
from ingest.tracking import records


def regroup(workspace: Workspace, replay: Replay) -> None:
    """Call it while the sightings are still those of the last replay."""
    errors = {index_key(key): record for key, record in replay.memory.findings.items() if record.error}
    rows = {row.key: row for row in workspace.findings.filter(kind=Finding.Kind.ERROR)}
    outdated = [row for key, row in rows.items() if key not in errors and row.status != Finding.Status.WITHDRAWN]
    if not outdated:
        return
    triage_of = Triage.objects.in_bulk([row.pk for row in outdated])

    showed: dict[int, set[int]] = defaultdict(set)
    for finding_id, run_id in Sighting.objects.filter(finding__in=rows.values()).values_list("finding", "run"):
        showed[finding_id].add(run_id)
    shows: dict[str, set[int]] = defaultdict(set)
    for each in replay.runs:
        for key in each.seen:
            shows[key].add(each.run.pk)

    for key, record in errors.items():
        # An error that only left the history, with a purge or a change of branch, has no heir.
        gained = shows[key] - showed[rows[key].pk] if key in rows else shows[key]
        related = (row for row in outdated if gained & showed[row.pk] and _shares_resources(row, record))
        forebears = sorted(related, key=lambda row: _distance(row, record))
        heir = rows.get(key) or next((row for row in forebears if row.key not in errors), None)
        if heir is None and forebears:
            # One finding has split, and another part took its row. The replay fills in this one.
            times = dict.fromkeys(("first_seen", "last_seen", "opened_at"), record.first_seen)
            heir = Finding(workspace=workspace, kind=Finding.Kind.ERROR, status=Finding.Status.OPEN, **times)
        if heir and heir.key != key:
            heir.key = key
            heir.save()
        triage = next((triage_of[row.pk] for row in forebears if row.pk in triage_of), None)
        if heir and triage:
            triage.finding = heir
            Triage.objects.bulk_create([triage], ignore_conflicts=True)


def _shares_resources(row: Finding, record: records.Finding) -> bool:
    return row.addresses == record.addresses or not set(row.addresses).isdisjoint(record.addresses)


def _distance(row: Finding, record: records.Finding) -> tuple[bool, bool]:
    return record.error is None or row.title != record.error.summary, row.first_seen != record.first_seen
