"""Runs what is stored through today's parser, redaction and rules."""

import contextlib
import zlib
from collections import defaultdict
from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import replace

from ingest.diagnosis.causes import name_causes
from ingest.diagnosis.errors import diagnose_errors
from ingest.models import Log, Upload, Workspace
from ingest.parsing import facts
from ingest.parsing.limits import UnreadableError
from ingest.pipeline import queue
from ingest.pipeline.reading import read, store_runs
from ingest.pipeline.settle import settle


def reprocess(uploads: QuerySet[Upload]) -> Iterator[None]:
    """Yields once per upload. It alerts nobody, and can be stopped and started again."""
    for name in list(uploads.order_by("workspace_name").values_list("workspace_name", flat=True).distinct()):
        touched: set[int] = set()
        for upload_id in list(uploads.filter(workspace_name=name).values_list("pk", flat=True)):
            for upload in Upload.objects.filter(pk=upload_id).exclude(status=Upload.Status.QUEUED):
                touched |= {workspace.pk for workspace in _reprocess(upload)}
            yield
        for workspace_id in touched:
            settle(workspace_id)


def _reprocess(upload: Upload) -> list[Workspace]:
    Upload.objects.filter(pk=upload.pk).update(alert=False)
    if upload.status == Upload.Status.FAILED:
        if queue.run_again(upload):
            queue.work(upload.pk)
        return []

    runs = [row.facts for row in upload.runs.defer(None).order_by("position")]
    for run in runs:
        _name_causes_again(run)
        diagnose_errors([run], None)
    log, parsed = Log.objects.filter(upload=upload).first(), None
    if log:
        # An upload that was a `show -json` plan alone has an empty log.
        with contextlib.suppress(UnreadableError):
            parsed = read(upload, {"log": log.text.encode()})
    with transaction.atomic():
        if not Upload.objects.select_for_update().filter(pk=upload.pk).first():
            return []  # purged meanwhile
        if parsed:
            Log.objects.filter(upload=upload).update(compressed=zlib.compress(parsed.log.encode()))
        return store_runs(upload, _merge(runs, parsed.runs) if parsed else runs)


def _name_causes_again(run: facts.Run) -> None:
    """A cause that was judged from a value before it was hidden cannot be judged again."""
    name_causes(replace(run, changes=[change for change in run.changes if not _hides_values(change)]))


def _hides_values(change: facts.Change) -> bool:
    return any(leaf.redacted or leaf.sensitive for leaf in change.leaves)


def _merge(stored: list[facts.Run], reread: list[facts.Run]) -> list[facts.Run]:
    """The runs as read anew, with what the log alone cannot tell taken from the stored ones."""
    earlier = defaultdict(list)
    for run in stored:
        earlier[run.unit, run.stage].append(run)
    merged = []
    for run in reread:
        peers = earlier[run.unit, run.stage]
        merged.append(_merge_run(peers.pop(0), run) if peers else run)
    return merged + [run for peers in earlier.values() for run in peers if run.from_plan_json]


def _merge_run(stored: facts.Run, reread: facts.Run) -> facts.Run:
    if stored.from_plan_json:
        return replace(stored, errors=reread.errors, warnings=reread.warnings)
    judged = {(change.address, change.deposed): change for change in stored.changes if _hides_values(change)}
    for change in reread.changes:
        if before := judged.get((change.address, change.deposed)):
            change.cause, change.causes = before.cause, change.causes | before.causes
    # The stored versions may come from a lock file, which knows best.
    return replace(reread, providers=reread.providers | stored.providers)
