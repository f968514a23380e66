"""Hands a finding to the advice for its kind."""

from ingest.diagnosis.advice import Advice, advise_diff, advise_drift, advise_error, advise_unapplied
from ingest.tracking.records import Finding


def advise(finding: Finding) -> Advice:
    if finding.error:
        return advise_error(
            finding.error,
            addresses=finding.addresses,
            flags=finding.flags,
            upgrade=finding.upgrade,
            tainted=finding.tainted,
            cleared_by_retry=finding.cleared_by_retry,
            provider_source=finding.provider_source,
        )
    address, attribute, leaves, action = finding.address, finding.attribute, finding.leaves, finding.action
    if finding.kind == "unapplied":
        return advise_unapplied(address=address, action=action, failing=bool(finding.linked))
    if finding.kind == "drift":
        return advise_drift(address=address, attribute=attribute, leaves=leaves, action=action, flags=finding.flags)
    return advise_diff(
        finding.cause,
        address=address,
        attribute=attribute,
        leaves=leaves,
        action=action,
        flags=finding.flags,
        confirmed=finding.confirmed,
        upgrade=finding.upgrade,
        provider_source=finding.provider_source,
    )
