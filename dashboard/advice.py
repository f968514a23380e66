"""What to do about a finding, for its page, its alerts and the API."""

from ingest.diagnosis.advice import Advice, Step, advise_diff, advise_drift, advise_error, advise_unapplied
from ingest.models import Finding

SILENT = Advice(
    "Nothing is known of this workspace since it last reported.",
    [
        Step("Check that the scheduled job still runs. GitHub turns schedules off after 60 days without a commit."),
        Step("Look in the job's log for a refused upload: its token may have expired or been revoked."),
        Step("If the workspace is gone, archive it. If it plans less often now, change its expected interval."),
    ],
)


def advice_for(finding: Finding) -> Advice:
    record = finding.record
    if record is None:
        return SILENT
    if record.error:
        return advise_error(
            record.error,
            addresses=record.addresses,
            flags=finding.flags,
            upgrade=record.upgrade,
            tainted=record.tainted,
            cleared_by_retry=record.cleared_by_retry,
            provider_source=record.provider_source,
        )
    if record.kind == "unapplied":
        return advise_unapplied(address=record.address, action=record.action, failing=bool(record.linked))
    if record.kind == "drift":
        return advise_drift(
            address=record.address,
            attribute=record.attribute,
            leaves=record.leaves,
            action=record.action,
            flags=finding.flags,
        )
    return advise_diff(
        record.cause,
        address=record.address,
        attribute=record.attribute,
        leaves=record.leaves,
        action=record.action,
        flags=finding.flags,
        confirmed=record.confirmed,
        upgrade=record.upgrade,
        provider_source=record.provider_source,
    )
