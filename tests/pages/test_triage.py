from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard.access.models import AuditEntry
from ingest.models import Activity, Finding, MuteRule
from tests import logs
from tests.pages.reading import links_of, text_of, visit

NEXT_WEEK = timezone.now().date() + timedelta(days=7)


def test_each_act_is_on_the_timeline_with_who_did_it(member, failure, triage):
    finding = failure()
    triage("acknowledge", finding)
    triage("assign", finding, assignee="member")
    triage("comment", finding, text="Asked the network team.")
    triage("link", finding, ticket="https://tickets.example.com/7")
    triage("mute_until", finding, until=NEXT_WEEK)
    triage("unmute", finding)
    triage("resolve", finding)

    page = visit(member, finding.get_absolute_url())

    assert [entry.title for step in page.context["steps"][:7] for entry in step] == [
        "member marked it resolved",
        "member unmuted it",
        f"member muted it until {NEXT_WEEK}",
        "member linked a ticket",
        "member commented",
        "member assigned it to member",
        "member acknowledged it",
    ]
    assert "Asked the network team." in text_of(page)
    assert "https://tickets.example.com/7" in links_of(page)
    assert {entry.action for entry in AuditEntry.objects.all()} >= {"muted finding", "unmuted finding"}


def test_a_finding_marked_resolved_reopens_when_it_is_seen_again(failure, triage, upload):
    finding = failure()
    triage("resolve", finding)
    assert finding.status == "resolved"

    upload(logs.failure())

    assert Finding.objects.get().status == "open"


def test_a_mute_can_last_until_the_provider_changes_version(perpetual, triage, upload):
    finding = perpetual(preamble=logs.init("1.0.0"))
    triage("mute_until_upgrade", finding)
    assert finding.muted

    upload(logs.init("1.1.0") + logs.plan(), commit="c2")

    assert not Finding.objects.get().muted


def test_muting_one_attribute_hides_nothing_else_on_the_resource(member, two_attributes, triage):
    protocol, zone = two_attributes

    triage("mute", protocol)

    assert visit(member, "/findings/").context["page"].rows == [zone]


@pytest.mark.parametrize(
    ("action", "fields", "complaint"),
    [
        ("mute_until", {}, "Choose the day"),
        ("mute_until", {"until": "2020-01-01"}, "Choose a day after today"),
        ("comment", {"text": " "}, "Write the comment"),
        ("comment", {"text": "a\0b"}, "Null characters"),
        ("link", {"ticket": "javascript:alert(1)"}, "http or https"),
        ("assign", {"assignee": "stranger"}, "valid choice"),
        ("acknowledge", {"findings": []}, "Select at least one"),
        ("acknowledge", {"findings": "one,two"}, "whole number"),
        ("acknowledge", {"findings": "9" * 30}, "less than"),
        ("delete", {}, "valid choice"),
    ],
)
def test_bad_triage_says_why_and_changes_nothing(failure, triage, action, fields, complaint):
    page = triage(action, failure(), **fields)

    assert complaint in text_of(page)
    assert not Activity.objects.exists()


@pytest.mark.parametrize(
    ("back", "lands"),
    [("/findings/?kind=error", "/findings/?kind=error"), ("//example.com/", "/findings/"), ("/a\nb", "/findings/")],
)
def test_triage_returns_only_to_a_page_of_ours(failure, triage, back, lands):
    assert triage("acknowledge", failure(), next=back).redirect_chain == [(lands, 302)]


def test_a_viewer_sees_no_triage_and_cannot_do_any(sign_in, failure):
    finding, viewer = failure(), sign_in("viewer")

    refusal = viewer.post("/findings/triage/", {"action": "mute", "findings": finding.pk})

    assert refusal.status_code == 403
    assert "This needs the member role" in text_of(refusal)
    assert 'name="action"' not in visit(viewer, finding.get_absolute_url()).text


def test_a_rule_mutes_what_it_matches_until_it_is_removed(member, two_attributes, triage):
    protocol, zone = two_attributes
    rule_link = next(link for link in links_of(visit(member, zone.get_absolute_url())) if "/settings/mutes/?" in link)

    added = member.post("/settings/mutes/add/", member.get(rule_link).context["form"].initial, follow=True)
    assert "It muted 1 open finding." in text_of(added)
    assert list(Finding.objects.filter(muted=True)) == [zone]
    assert "A rule still mutes 1 of them" in text_of(triage("unmute", protocol, zone))
    assert "demo_rule.zone in prod" in text_of(visit(member, "/settings/mutes/"))

    member.post(f"/settings/mutes/{MuteRule.objects.get().pk}/remove/")
    assert not Finding.objects.filter(muted=True).exists()


def test_a_rule_that_would_mute_everything_is_refused(member):
    page = member.post("/settings/mutes/add/", {"workspace_pattern": "*"})

    assert "would mute everything" in text_of(page)
    assert not MuteRule.objects.exists()
