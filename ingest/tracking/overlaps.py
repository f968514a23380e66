"""A plan that runs during an apply sees a state that is half changed, so it proves nothing."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from ingest.tracking.records import Step


def mark_overlaps(steps: Sequence[Step]) -> None:
    """Sets `overlaps_apply` on steps that are in history order."""
    # The runs of one upload share its times, and never overlap. So of two applies from different uploads, the better
    # one that is not from the plan's own upload decides.
    ending_last: list[tuple[datetime, int]] = []
    for step in steps:
        # Of an apply too, as it begins with a plan.
        step.overlaps_apply = any(end > step.started_at for end, upload in ending_last if upload != step.upload)
        if step.run.stage == "apply":
            ending_last = _first_two(sorted([*ending_last, (_end(step), step.upload)], reverse=True))

    starting_next: list[tuple[datetime, int]] = []
    for step in reversed(steps):
        if step.run.stage == "apply":
            starting_next = _first_two([(step.started_at, step.upload), *starting_next])
        elif any(start < _end(step) for start, upload in starting_next if upload != step.upload):
            step.overlaps_apply = True


def _end(step: Step) -> datetime:
    end = step.finished_at or step.started_at
    # A plan with the same start may sort after an apply by chance, and must not pass for the plan that follows it.
    return max(end, step.started_at + timedelta.resolution) if step.run.stage == "apply" else end


def _first_two(applies: list[tuple[datetime, int]]) -> list[tuple[datetime, int]]:
    """The first, and the first of another upload."""
    return applies[:1] + [apply for apply in applies if apply[1] != applies[0][1]][:1]
