"""Providers, patterns, the overview and trends."""

from datetime import UTC, datetime

import pytest
import time_machine
from django.utils import timezone

from dashboard.trends.rollups import rebuild_stale
from ingest.models import Workspace
from tests import logs


@pytest.fixture(autouse=True)
def _noon():
    with time_machine.travel(datetime(2026, 3, 10, 12, tzinfo=UTC)):
        yield


def values(trend):
    return {series["key"]: series["values"] for series in trend["series"]}


def test_a_provider_is_judged_by_version(api, troubled):
    troubled()

    [listed] = api("providers")["items"]
    detail = api("providers/demo")

    assert listed.items() <= detail.items()
    assert (listed["open_finding_count"], listed["workspace_count"], listed["troubled_runs"]["total"]) == (2, 1, 3)
    assert [(each["version"], each["error_runs"]) for each in detail["versions"]] == [
        ("1.1.0", {"count": 1, "total": 1, "rate": 1}),
        ("1.0.0", {"count": 0, "total": 2, "rate": 0}),
    ]
    assert [each["name"] for each in detail["worst_resource_types"]] == ["demo_rule"]


def test_a_provider_that_is_out_of_use_has_no_rate(api, upload, ago):
    upload(logs.init("1.0.0") + logs.CLEAN, started_at=ago(days=60))
    Workspace.objects.update(archived_at=timezone.now())
    rebuild_stale()

    assert api("providers")["items"] == []
    assert api("providers/demo")["troubled_runs"] == {"count": 0, "total": 0, "rate": None}


def test_a_pattern_spans_workspaces_and_drafts_a_report(api, troubled):
    finding = troubled("shop/prod")
    troubled("data/prod", versions=["0.9.0", "1.1.0"])

    [listed] = [item for item in api("providers/demo/patterns")["items"] if item["kind"] == "perpetual"]
    detail = api(f"patterns/{finding.pattern}")

    assert listed.items() <= detail.items()
    assert (detail["workspace_count"], detail["open_workspace_count"], detail["cause"]) == (2, 2, "letter_case")
    assert detail["provider_versions"]["seen_on"] == {"0.9.0": 1, "1.0.0": 1}
    assert "in 2 workspaces" in detail["bug_report"]


def test_the_overview_has_this_period_and_the_one_before(api, troubled, upload, ago):
    upload(logs.failure(), "other", started_at=ago(days=9))
    upload(logs.CLEAN, "other", started_at=ago(days=8))
    troubled()

    overview = api("overview", days=7)

    assert overview["period"] == {
        "first_day": "2026-03-04",
        "last_day": "2026-03-10",
        "successful_applies": {"count": 1, "total": 1, "rate": 1},
        "noise_plans": {"count": 1, "total": 1, "rate": 1},
        "resolved_count": 0,
        "median_seconds_to_resolve": None,
    }
    assert overview["previous_period"]["median_seconds_to_resolve"] == pytest.approx(86400, rel=0.09)
    assert [finding["kind"] for finding in overview["needs_attention"]] == ["error", "perpetual"]
    assert [workspace["name"] for workspace in overview["noisiest_workspaces"]] == ["prod"]
    assert [api("overview", workspace=name)["open_findings"]["error"] for name in ("prod", "other")] == [1, 0]


def test_a_day_without_data_is_null_and_not_zero(api, troubled):
    troubled()

    runs, errors = api("trends/runs", days=2), api("providers/demo/trends/errors", days=2)

    assert runs["days"] == ["2026-03-09", "2026-03-10"]
    assert values(runs) == {"noise": [None, 1], "applied": [None, 1], "plan_failed": [None, 1]}
    assert values(api("trends/open-findings", days=2)) == {"perpetual": [None, 1], "error": [None, 1]}
    assert (values(errors), errors["upgrades"]) == ({"permission": [None, 1]}, {"2026-03-10": ["1.1.0"]})
    assert list(values(api("providers/demo/trends/perpetual"))) == ["perpetual"]


def test_a_provider_without_errors_has_no_series_of_them(api, perpetual):
    perpetual(preamble=logs.init("1.0.0"))
    rebuild_stale()

    assert api("providers/demo/trends/errors")["series"] == []
