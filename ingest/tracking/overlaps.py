"""A plan that runs during an apply sees a state that is half changed, so it proves nothing."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from ingest.tracking.records import Step

# A log can claim any duration, and one apply must not silence every plan that follows it.
_LONGEST = timedelta(days=1).total_seconds()


def mark_overlaps(steps: Sequence[Step]) -> None:
    """Sets `overlaps_apply` on steps that are in history order."""
    # The runs of one upload share its times, and never overlap. So of two applies from different uploads, the better
    # one that is not from the plan's own upload decides.
    ending_last: list[tuple[datetime, int]] = []
    for step in steps:
        if step.run.stage == "apply":
            step.overlaps_apply = False
            ending_last = _first_two(sorted([*ending_last, (_end(step), step.upload)], key=_time, reverse=True))
        else:
            step.overlaps_apply = any(end > step.started_at for end, upload in ending_last if upload != step.upload)

    starting_next: list[tuple[datetime, int]] = []
    for step in reversed(steps):
        if step.run.stage == "apply":
            starting_next = _first_two([(step.started_at, step.upload), *starting_next])
        elif any(start < _end(step) for start, upload in starting_next if upload != step.upload):
            step.overlaps_apply = True


def _end(step: Step) -> datetime:
    if step.run.stage != "apply":
        return step.finished_at or step.started_at
    longest = timedelta(seconds=min(max((change.seconds or 0 for change in step.run.changes), default=0), _LONGEST))
    # A plan with the same start may sort after the apply by chance, and must not pass for the plan that follows it.
    return max(step.finished_at or step.started_at + longest, step.started_at + timedelta.resolution)


def _time(apply: tuple[datetime, int]) -> datetime:
    return apply[0]


def _first_two(applies: list[tuple[datetime, int]]) -> list[tuple[datetime, int]]:
    """The first, and the first of another upload."""
    return applies[:1] + [apply for apply in applies if apply[1] != applies[0][1]][:1]
