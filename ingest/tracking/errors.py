"""Errors: one finding per fault, however many resources it strikes."""

from collections.abc import Iterable

from ingest.diagnosis.catalogue import CATEGORIES
from ingest.parsing.addresses import resource_type, without_keys
from ingest.parsing.facts import Diagnostic
from ingest.tracking import lifecycle, versions
from ingest.tracking.applies import Work
from ingest.tracking.memory import Fault
from ingest.tracking.moment import Moment, Plan
from ingest.tracking.reasons import explain_error
from ingest.tracking.records import Evidence, Finding


def error_key(error: Diagnostic) -> str:
    return f"error-{error.fingerprint}"


def resolve_by_apply(moment: Moment, plan: Plan | None, work: list[Work]) -> None:
    run, memory = moment.step.run, moment.memory
    succeeded = run.outcome == "applied" and not run.errors
    # The success of a targeted apply says nothing of the resources that it left out.
    partial = run.incomplete or (plan and (plan.run.mode == "refresh_only" or plan.incomplete))
    completed = _names(item.change.address for item in work if item.completed)
    completed -= _names(item.change.address for item in work if not item.completed)
    memory.orphans = [address for address in memory.orphans if address not in completed]
    had_resources = {key for key, fault in memory.faults.items() if fault.outstanding}
    for fault in memory.faults.values():
        fault.outstanding = [address for address in fault.outstanding if address not in completed]

    for finding, fault in _not_repeated(moment):
        held_up = finding.key in had_resources
        if not fault.in_apply:
            # Its plan succeeded unseen, or the job is run again after it found the state locked.
            resolved = succeeded and not partial and (plan is None or fault.commit == moment.commit)
        else:
            resolved = (succeeded and not (partial and held_up)) or (held_up and not fault.outstanding)
        if resolved:
            if fault.commit == moment.commit:
                finding.cleared_by_retry += 1
                lifecycle.flag(moment, finding, "clears_on_retry")
            _resolve(moment, finding, "An apply succeeded." if succeeded else "An apply completed its resources.")


def resolve_by_plan(moment: Moment, plan: Plan) -> None:
    changes = plan.run.changes if moment.memory.faults else []
    planned = _names(change.address for change in changes)
    tainted = _names(change.address for change in changes if change.reason == "replace_because_tainted")
    for finding, fault in _not_repeated(moment):
        if fault.in_apply and not tainted.isdisjoint(fault.outstanding):
            finding.tainted = True
        if not plan.complete:
            continue
        if not fault.in_apply:
            _resolve(moment, finding, "A plan succeeded.")
        elif fault.outstanding and planned.isdisjoint(fault.outstanding):
            _resolve(moment, finding, "A complete plan has nothing left to do for its resources.")
    moment.memory.orphans = [address for address in moment.memory.orphans if address not in tainted]


def open_errors(moment: Moment, work: list[Work]) -> None:
    run, memory = moment.step.run, moment.memory
    faults: dict[str, list[Diagnostic]] = {}
    for error in run.errors:
        faults.setdefault(error_key(error), []).append(error)
    named = {error.address for error in run.errors if error.address}
    creates = {item.change.address for item in work if item.failed_step == "create"}
    unnamed_creates = creates - named
    completed_any = any(item.completed and item.change.action != "read" for item in work)
    earlier_orphans, orphans = set(memory.orphans), set(memory.orphans)

    for key, errors in faults.items():
        addresses = {error.address for error in errors if error.address}
        finding = _show(moment, key, errors[0], addresses)
        category = errors[0].category
        # A crash or an interrupt often names no resource.
        left = (creates & addresses if addresses else unnamed_creates) if CATEGORIES[category].may_orphan else set()
        orphans |= left
        if left or (category == "already_exists" and not earlier_orphans.isdisjoint(addresses)):
            lifecycle.flag(moment, finding, "possible_orphan")
        if completed_any:
            lifecycle.flag(moment, finding, "partial_apply")
        if run.stage == "apply":
            _link_to_causes(moment, finding, addresses)
    memory.orphans = sorted(orphans)


def _show(moment: Moment, key: str, error: Diagnostic, addresses: set[str]) -> Finding:
    memory, step = moment.memory, moment.step
    in_apply, earlier = step.run.stage == "apply", memory.faults.get(key)
    finding = memory.findings[key] if earlier else lifecycle.begin(moment, key, "error")
    if earlier and earlier.in_apply and in_apply:
        addresses = addresses.union(earlier.outstanding)
    memory.faults[key] = Fault(in_apply, moment.commit, sorted(addresses))

    finding.error, finding.provider, finding.tainted = error, error.provider or "", False
    finding.addresses = sorted(addresses)
    finding.address = without_keys(error.address or min(addresses, default=""))
    finding.resource_type = resource_type(finding.address)
    finding.reason = explain_error(error, step.run.stage, finding.addresses)
    finding.evidence = [
        *finding.evidence[:1],
        Evidence(step.id, "failed with it again" if earlier else "failed with it"),
    ]
    lifecycle.see(moment, finding)
    if not earlier:
        lifecycle.announce(moment, finding)
        lifecycle.flag_upgrade(moment, finding, versions.fresh_upgrade(memory, finding.provider))
    return finding


def _link_to_causes(moment: Moment, finding: Finding, addresses: set[str]) -> None:
    """A perpetual diff causes the error of an apply that had no other reason to touch the resource."""
    for address in sorted(addresses):
        standing = sorted(moment.memory.standing.get(address, {}).items())
        if all(known.key and known.recurs for _, known in standing):
            for _, known in standing:
                lifecycle.link(finding, moment.memory.findings[known.key])


def link_unapplied(moment: Moment) -> None:
    """An unapplied change is linked to the apply errors that hold it up, for as long as they do."""
    memory = moment.memory
    holding_up: dict[str, set[str]] = {}
    for key, fault in memory.faults.items():
        for address in fault.outstanding if fault.in_apply else ():
            holding_up.setdefault(address, set()).add(key)
    for finding in (memory.findings[key] for key in memory.open_changes):
        if finding.kind != "unapplied":
            continue
        causes = {key for address in finding.addresses for key in holding_up.get(address, ())}
        for key in set(finding.linked) - causes:
            lifecycle.unlink(finding, memory.findings[key])
        for key in sorted(causes - set(finding.linked)):
            lifecycle.link(finding, memory.findings[key])


def _not_repeated(moment: Moment) -> list[tuple[Finding, Fault]]:
    repeated = {error_key(error) for error in moment.step.run.errors}
    faults = moment.memory.faults
    return [(moment.memory.findings[key], faults[key]) for key in sorted(faults.keys() - repeated)]


def _resolve(moment: Moment, finding: Finding, note: str) -> None:
    del moment.memory.faults[finding.key]
    lifecycle.resolve(moment, finding, note)


def _names(addresses: Iterable[str]) -> set[str]:
    """Every way in which an error may name these resources: old versions give neither module nor key."""
    names = set()
    for address in addresses:
        bare = without_keys(address)
        names |= {address, bare, ".".join(bare.split(".")[-2:])}
    return names
