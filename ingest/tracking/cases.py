"""What the rules are asked about."""

from msgspec import Struct

from ingest.parsing.facts import Change
from ingest.tracking import written
from ingest.tracking.diffs import CREATE, Diff
from ingest.tracking.memory import WHOLE, Attempt, Memory, Ruling, Standing, look_up
from ingest.tracking.moment import Plan

NEW = Ruling("new")


class Case(Struct, gc=False):
    """A diff, with what is known of it."""

    memory: Memory
    plan: Plan
    commit: str
    diff: Diff
    # The change that stood on its attribute before this plan.
    previous: Standing | None
    # What the tool reports as changed outside on its resource.
    report: Change | None
    ruling: Ruling = NEW

    @property
    def attempt(self) -> Attempt | None:
        return look_up(self.memory.attempts, self.diff.address, self.diff.attribute)

    @property
    def continued(self) -> Standing | None:
        """The previous change, if nothing shows this one to be another."""
        if self.previous is None:
            return None
        # At one commit a block is heading to one value, though the parts in which the remote differs may vary.
        same_block = self.diff.compound and self.previous.commit == self.commit and self.previous.recurs
        return self.previous if same_block or self.previous.aim.outline == self.diff.aim.outline else None

    @property
    def only_wanted_moved(self) -> bool:
        value = written.last_written(self.memory, self.diff)
        return value is not None and written.still_holds(value, self.diff)

    @property
    def fresh_write(self) -> Attempt | None:
        """The write to this attribute that no complete plan has followed yet."""
        attempts = self.memory.attempts.get(self.diff.address, {})
        if self.diff.aim == CREATE:
            write = attempts.get(WHOLE)
            return write if write and write.aim.outline in ("create", "replace") and not write.failed else None
        names = sorted(attempts) if self.diff.attribute == WHOLE else (self.diff.attribute, WHOLE)
        return next((attempts[name] for name in names if name in attempts and not attempts[name].failed), None)
