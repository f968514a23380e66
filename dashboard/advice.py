"""What to do about a finding, for its page, its alerts and the API."""

from msgspec.structs import replace

from ingest.diagnosis.advice import Advice, Step
from ingest.models import Finding
from ingest.tracking.advice import advise

SILENT = Advice(
    "Nothing is known of this workspace since it last reported.",
    [
        Step("Check that the scheduled job still runs. GitHub turns schedules off after 60 days without a commit."),
        Step("Look in the job's log for a refused upload: its token may have expired or been revoked."),
        Step("If the workspace is gone, archive it. If it plans less often now, change its expected interval."),
    ],
)


def advice_for(finding: Finding) -> Advice:
    # The row's flags include those that span workspaces.
    return advise(replace(finding.record, flags=finding.flags)) if finding.record else SILENT
