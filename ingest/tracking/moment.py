"""One step as the rules see it."""

from collections.abc import Callable

from msgspec import Struct

from ingest.parsing.facts import Run
from ingest.tracking.memory import Memory
from ingest.tracking.records import Event, Step


class Plan(Struct, frozen=True):
    """The plan that a run shows or carries out."""

    # The step whose facts these are.
    id: int
    run: Run

    @property
    def incomplete(self) -> str:
        return self.run.plan_incomplete if self.run.stage == "apply" else self.run.incomplete

    @property
    def complete(self) -> bool:
        """Whether what it lacks is known to be clean."""
        return self.run.shows_plan and not self.incomplete and self.run.mode == "normal"


class Moment(Struct):
    memory: Memory
    step: Step
    load_run: Callable[[int], Run]
    events: list[Event] = []

    @property
    def commit(self) -> str:
        """A run without a commit shares one only with the runs of its own upload."""
        return self.step.commit or f"upload {self.step.upload}"
