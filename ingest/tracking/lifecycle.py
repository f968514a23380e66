"""The life of a finding: open, resolved and open again, or withdrawn. Each turn of it is an event."""

from copy import copy

from ingest.tracking.moment import Moment
from ingest.tracking.records import Event, Finding, Flag, Kind
from ingest.tracking.versions import note_seen_on


def is_open(moment: Moment, key: str) -> bool:
    return key in moment.memory.findings and moment.memory.findings[key].resolved_at is None


def begin(moment: Moment, key: str, kind: Kind) -> Finding:
    """A finding at the start of a life, for the caller to describe and then `announce`."""
    memory, now = moment.memory, moment.step.started_at
    if key not in memory.findings:
        memory.findings[key] = Finding(key, kind, first_seen=now, last_seen=now, reason="", opened_at=now, times_seen=0)
        return memory.findings[key]
    memory.earlier_lives[key] = memory.findings[key]
    # Its lists are replaced, never changed in place, so the two lives may share them.
    finding = memory.findings[key] = copy(memory.findings[key])
    finding.opened_at, finding.resolved_at, finding.resolved_on, finding.resolved_on_tool = now, None, "", ""
    finding.flags = ["regressed", "after_provider_upgrade"] if finding.upgrade else ["regressed"]
    finding.evidence, finding.tainted = [], False
    return finding


def announce(moment: Moment, finding: Finding) -> None:
    moment.events.append(Event(finding.key, "reopened" if "regressed" in finding.flags else "opened", finding.reason))


def see(moment: Moment, finding: Finding) -> None:
    finding.last_seen = moment.step.started_at
    finding.times_seen += 1
    note_seen_on(finding, moment.memory.versions)


def flag(moment: Moment, finding: Finding, name: Flag) -> None:
    if name not in finding.flags:
        finding.flags = [*finding.flags, name]
        moment.events.append(Event(finding.key, "flagged", name))


def flag_upgrade(moment: Moment, finding: Finding, upgrade: tuple[str, str] | None) -> None:
    if upgrade:
        finding.upgrade = upgrade
        flag(moment, finding, "after_provider_upgrade")


def link(one: Finding, other: Finding) -> None:
    if other.key not in one.linked:
        one.linked = [*one.linked, other.key]
    if one.key not in other.linked:
        other.linked = [*other.linked, one.key]


def unlink(one: Finding, other: Finding) -> None:
    one.linked = [key for key in one.linked if key != other.key]
    other.linked = [key for key in other.linked if key != one.key]


def resolve(moment: Moment, finding: Finding, note: str) -> None:
    finding.resolved_at = moment.step.started_at
    finding.resolved_on = moment.memory.versions.providers.get(finding.provider_source, "")
    finding.resolved_on_tool = moment.memory.versions.tool_version
    moment.memory.earlier_lives.pop(finding.key, None)
    moment.events.append(Event(finding.key, "resolved", note))


def withdraw(moment: Moment, key: str) -> None:
    memory = moment.memory
    finding, earlier = memory.findings.pop(key), memory.earlier_lives.pop(key, None)
    if earlier:
        earlier.linked = finding.linked
        memory.findings[key] = earlier
    else:
        for linked in finding.linked:
            unlink(finding, memory.findings[linked])
    moment.events.append(Event(key, "withdrawn", "The same change now has another verdict."))
