"""Finds workspaces that hold the same remote object and undo each other's changes to it."""

from collections import defaultdict

from ingest.models import Finding
from ingest.parsing.identity import heading, origin
from ingest.pipeline.findings import flag_names


def match_rivals(remote_keys: set[str]) -> None:
    """Runs outside any workspace's lock, as it writes to both sides: each update stands alone."""
    findings = list(Finding.objects.filter(remote_key__in=remote_keys).order_by("pk")) if remote_keys else []
    moves = {f: (f.remote_key, origin(f.record.leaves), heading(f.record.leaves)) for f in findings if f.record}
    by_move = defaultdict(list)
    for finding, move in moves.items():
        if finding.status != Finding.Status.WITHDRAWN:
            by_move[move].append(finding)

    for finding, (remote_key, source, target) in moves.items():
        # Ids such as "admin" recur across accounts, so only the exact reverse of a change counts.
        reversers = by_move[remote_key, target, source] if source != target else []
        rival_id = next((other.pk for other in reversers if other.workspace_id != finding.workspace_id), None)
        if finding.record and rival_id != finding.rival_id:
            flags = flag_names(finding.record, has_rival=rival_id is not None)
            Finding.objects.filter(pk=finding.pk, record_json=finding.record_json).update(
                rival=rival_id, flag_names=flags
            )
