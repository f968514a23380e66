import pytest

from ingest.models import Finding
from tests import logs


@pytest.fixture
def member(sign_in):
    return sign_in("member")


@pytest.fixture
def failure(upload, ago):
    """Sends a plan that fails. Returns the finding."""

    def failure(workspace="prod", minutes=30, **error):
        upload(logs.failure(**error), workspace, commit="c1", started_at=ago(minutes=minutes))
        return Finding.objects.filter(workspace__name=workspace, kind="error").latest("pk")

    return failure


@pytest.fixture
def two_attributes(upload, ago):
    """Two perpetual diffs with one cause on one resource."""
    for minutes, log in ((60, logs.apply()), (50, logs.plan())):
        upload(log.replace("    }", '      ~ zone = "a" -> "A"\n    }'), commit="c1", started_at=ago(minutes=minutes))
    return list(Finding.objects.order_by("attribute"))


@pytest.fixture
def triage(member):
    """Presses a triage button. Returns the page that follows."""

    def triage(action, *findings, **fields):
        form = {"action": action, "findings": [finding.pk for finding in findings], **fields}
        response = member.post("/findings/triage/", form, follow=True)
        for finding in findings:
            finding.refresh_from_db()
        return response

    return triage
