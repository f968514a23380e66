"""A Markdown draft of an upstream bug report."""

from collections.abc import Collection, Sequence

from ingest.diagnosis.notation import as_text
from ingest.parsing.facts import Action, Diagnostic, Leaf


def draft_bug_report(
    *,
    resource_type: str,
    provider_source: str,
    provider_versions: Sequence[str],
    tool_versions: Sequence[str],
    times_seen: int,
    workspaces: Collection[str],
    error: Diagnostic | None = None,
    cause: str = "unknown",
    attribute: str = "",
    action: Action | None = None,
    leaves: Sequence[Leaf] = (),
    addresses: Collection[str] = (),
    remote_ids: Collection[str] = (),
    upgrade: tuple[str, str] | None = None,
    gone_on: Sequence[str] = (),
) -> str:
    """Reports `error` if there is one, else the diff. `workspaces`, `addresses` and `remote_ids` are masked."""
    return error.summary if error else as_text(leaves)
