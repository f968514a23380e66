from datetime import timedelta

import pytest

from ingest.models import Workspace
from tests import logs
from tests.pages.reading import rows_of, text_of, visit


def names(client, **query):
    visit(client, "/")
    return [workspace.name for workspace in rows_of(client, "/workspaces/", **query)]


def save(client, workspace, **fields):
    return client.post(f"/workspaces/{workspace.pk}/settings/", {"name": workspace.name, **fields})


def test_workspaces_are_filtered_by_path_label_state_and_provider(member, upload, perpetual):
    perpetual("shop/prod/web", preamble=logs.init("1.0.0"))
    upload(logs.CLEAN, "shop/staging/web", label="staging")
    upload(logs.CLEAN, "shopfront")

    assert names(member, path="shop/") == ["shop/prod/web", "shop/staging/web"]
    assert names(member, label="staging") == names(member, q="STAG") == ["shop/staging/web"]
    assert names(member, state="perpetual") == names(member, provider="demo", version="1.0.0") == ["shop/prod/web"]
    assert names(member, state="clear") == ["shop/staging/web", "shopfront"]
    assert visit(member, "/workspaces/").context["folders"] == [("shop/", 2)]
    assert visit(member, "/workspaces/", path="shop/").context["folders"] == [("shop/prod/", 1), ("shop/staging/", 1)]


def test_the_list_shows_drift_apart_from_the_last_apply_with_a_strip_of_runs(member, perpetual):
    perpetual()

    assert "prod 1 perpetual ✓ Applied 60 minutes ago ✓≈ 50 minutes ago" in text_of(visit(member, "/workspaces/"))


def test_a_workspace_shows_its_findings_runs_and_version_changes(member, perpetual, upload):
    finding = perpetual(preamble=logs.init("1.0.0"))
    upload(logs.init("1.1.0") + logs.plan(), commit="c2")

    page = visit(member, finding.workspace.get_absolute_url())

    assert page.context["page"].rows == [finding]
    assert [run.result for run in page.context["runs"]] == ["noise", "noise", "applied"]
    assert "demo 1.0.0 → 1.1.0" in text_of(page)


def test_settings_are_saved_and_the_old_name_still_takes_uploads(member, upload):
    upload(logs.CLEAN)
    workspace = Workspace.objects.get()

    save(member, workspace, name="shop/prod", tracked_branch="release", expected_interval="24h", labels="eu, pci,eu")
    upload(logs.plan(), "prod")

    saved = Workspace.objects.get()
    assert (saved.name, saved.tracked_branch, saved.expected_interval) == ("shop/prod", "release", timedelta(days=1))
    assert [label.name for label in saved.labels.all()] == ["eu", "pci"]
    assert saved.runs.count() == 2


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"name": "taken"}, "Another workspace has that name"),
        ({"name": "/"}, "Name the workspace"),
        ({"expected_interval": "daily"}, "such as 30m, 24h or 7d"),
        ({"labels": "x" * 101}, "each of up to 100 characters"),
        ({"tracked_branch": "a\x1bb"}, "control character"),
    ],
)
def test_bad_settings_say_why_and_change_nothing(member, upload, fields, complaint):
    for name in ("prod", "taken"):
        upload(logs.CLEAN, name)

    page = save(member, Workspace.objects.get(name="prod"), **{"tracked_branch": "release", **fields})

    assert complaint in text_of(page)
    assert Workspace.objects.get(name="prod").tracked_branch == ""


def test_an_archived_workspace_is_out_of_the_way_until_it_is_restored(member, failure):
    finding = failure()
    archive = f"/workspaces/{finding.workspace_id}/archive/"

    member.post(archive)
    assert (names(member), names(member, state="archived")) == ([], ["prod"])
    assert (rows_of(member, "/findings/"), rows_of(member, "/findings/", workspace="prod")) == ([], [finding])
    assert visit(member, "/").context["open_by_kind"]["error"] == 0

    member.post(archive, {"restore": ""})
    assert visit(member, "/").context["open_by_kind"]["error"] == 1


def test_a_resource_has_all_that_happened_to_it_and_nothing_else(member, perpetual, failure):
    diff = perpetual(names=("web", "db"))
    error = failure()

    page = visit(member, f"/workspaces/{diff.workspace_id}/resource/", address="demo_rule.web")

    assert [(row.action, row.result) for row in page.context["page"].rows] == [
        ("", "failed"),
        ("update", ""),
        ("update", "completed"),
    ]
    assert [group.first.title for group in page.context["groups"]] == [error.title, "demo_rule.web.protocol"]
