"""Which attributes were clean in an earlier plan at the same commit."""

from collections.abc import Iterable

from ingest.parsing.addresses import attribute_name
from ingest.tracking.diffs import Diff
from ingest.tracking.memory import WHOLE, Baseline, Memory, PerAttribute

# Enough to come back to a commit after a revert, or after a few pull requests were applied.
COMMITS_KEPT = 4


def last_clean(memory: Memory, commit: str, address: str, attribute: str) -> int | None:
    """The latest plan at this commit that left it alone, unless it was applied from another commit since."""
    baseline = next((baseline for baseline in memory.baselines if baseline.commit == commit), None)
    if baseline is None:
        return None
    changed = baseline.changed.get(address, {})
    return changed.get(attribute, changed.get(WHOLE, baseline.run))


def remember_plan(memory: Memory, commit: str, run: int, diffs: Iterable[Diff]) -> None:
    changed: PerAttribute[int | None] = {}
    for diff in diffs:
        # A change that shows no values may be to any attribute.
        names = [diff.attribute] if diff.leaves else [diff.attribute, WHOLE]
        if diff.address not in changed and diff.attribute != WHOLE:
            # What rides along is not clean either.
            names += map(attribute_name, {leaf.attribute for leaf in diff.change.leaves})
        for name in sorted(names):
            changed.setdefault(diff.address, {})[name] = last_clean(memory, commit, diff.address, name)
    others = [baseline for baseline in memory.baselines if baseline.commit != commit]
    memory.baselines = [*others, Baseline(commit, run, changed)][-COMMITS_KEPT:]


def discount(memory: Memory, address: str, *, except_at: str = "") -> None:
    """Earlier plans no longer vouch for a resource that an apply has changed in a way that they did not want."""
    for baseline in memory.baselines:
        if baseline.commit != except_at:
            baseline.changed[address] = {WHOLE: None}
