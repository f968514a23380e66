"""Carries error findings over to new fingerprints, with their ids, triage and what was said of them."""

from ingest.models import Finding, Triage, Workspace
from ingest.models.packing import index_key
from ingest.tracking import records


def regroup(workspace: Workspace, remembered: dict[str, records.Finding]) -> None:
    errors = {index_key(key): record for key, record in remembered.items() if record.error}
    rows = {row.key: row for row in workspace.findings.filter(kind=Finding.Kind.ERROR)}
    outdated = [row for key, row in rows.items() if key not in errors and row.status != Finding.Status.WITHDRAWN]
    if not outdated:
        return
    triage_of = Triage.objects.in_bulk([row.pk for row in outdated])

    for key, record in errors.items():
        forebears = sorted(
            (row for row in outdated if _is_related(row, record)), key=lambda row: _distance(row, record)
        )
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


def _is_related(row: Finding, record: records.Finding) -> bool:
    same_time = row.first_seen <= record.last_seen and record.first_seen <= row.last_seen
    return same_time and (row.addresses == record.addresses or not set(row.addresses).isdisjoint(record.addresses))


def _distance(row: Finding, record: records.Finding) -> tuple[bool, bool]:
    return record.error is None or row.title != record.error.summary, row.first_seen != record.first_seen
