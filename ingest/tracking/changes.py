"""From standing changes to findings. The instances of a resource that have the same problem are one finding."""

from collections.abc import Container
from hashlib import blake2b

from ingest.parsing.addresses import implied_provider, resource_type, without_keys
from ingest.tracking import lifecycle
from ingest.tracking.cases import Case
from ingest.tracking.memory import WHOLE, Standing
from ingest.tracking.moment import Moment
from ingest.tracking.reasons import cite_change, explain_change
from ingest.tracking.records import Event, Finding, Kind, Verdict

# A finding shows its diff; the run has all of it.
LEAVES_KEPT = 200

_KINDS: dict[Verdict, Kind] = {
    "perpetual": "perpetual",
    "suspected": "perpetual",
    "drift": "drift",
    "unapplied": "unapplied",
}


def change_key(verdict: Verdict, address: str, attribute: str) -> str:
    if verdict not in _KINDS:
        return ""
    return f"{_KINDS[verdict]}-{blake2b(repr((without_keys(address), attribute)).encode(), digest_size=10).hexdigest()}"


def update_findings(moment: Moment, shown: list[Case], turned: Container[str], resolution: str) -> None:
    """Makes the open findings agree with what stands. Of those that end, the `turned` are withdrawn."""
    memory = moment.memory
    groups: dict[str, dict[str, Standing]] = {}
    for address, attributes in memory.standing.items():
        for known in attributes.values():
            if known.key:
                groups.setdefault(known.key, {})[address] = known
    # An instance that is only suspected is not named in a confirmed finding.
    for key, group in groups.items():
        groups[key] = {address: known for address, known in group.items() if known.verdict != "suspected"} or group

    for key in memory.open_changes:
        if key in groups:
            memory.findings[key].addresses = sorted(groups[key])
        elif key in turned:
            lifecycle.withdraw(moment, key)
        else:
            lifecycle.resolve(moment, memory.findings[key], resolution)
    memory.open_changes = sorted(groups)

    samples: dict[str, Case] = {}
    for case in shown:
        key = memory.standing[case.diff.address][case.diff.attribute].key
        if case.diff.address in groups.get(key, ()):
            samples.setdefault(key, case)
    for key, case in samples.items():
        _show(moment, key, groups[key], case)


def _show(moment: Moment, key: str, group: dict[str, Standing], case: Case) -> None:
    known = group[case.diff.address]
    opening = not lifecycle.is_open(moment, key)
    finding = lifecycle.begin(moment, key, _KINDS[known.verdict]) if opening else moment.memory.findings[key]
    was_confirmed = finding.confirmed and not opening

    finding.addresses = sorted(group)
    finding.confirmed = known.verdict != "suspected"
    finding.first_seen = min(finding.first_seen, known.since)
    _describe(finding, case)
    finding.reason = explain_change(known.ruling, case.diff, has_commit=bool(moment.step.commit))
    finding.evidence = cite_change(known.ruling, case.plan.id)
    lifecycle.see(moment, finding)

    if opening:
        lifecycle.announce(moment, finding)
        lifecycle.flag_upgrade(moment, finding, known.upgrade)
    if known.verdict == "perpetual" and not was_confirmed:
        moment.events.append(Event(key, "confirmed", finding.reason))
    if known.ruling.basis == "takes_turns":
        lifecycle.flag(moment, finding, "ownership_fight")


def _describe(finding: Finding, case: Case) -> None:
    diff, change = case.diff, case.diff.change
    finding.address, finding.attribute, finding.action = without_keys(diff.address), diff.attribute, change.action
    finding.resource_type = resource_type(diff.address)
    finding.provider = change.provider or implied_provider(diff.address)
    finding.remote_id = change.remote_id or case.plan.run.refreshed.get(diff.address, "")
    if diff.leaves or diff.attribute == WHOLE:  # else a stream, which adds nothing to what an earlier plan showed
        finding.leaves = diff.leaves[:LEAVES_KEPT]
        if finding.kind == "perpetual":
            finding.cause = change.causes.get(diff.attribute, change.cause)
