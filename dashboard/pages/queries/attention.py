"""What needs attention: open findings that nobody has muted or acknowledged, worst and then newest first."""

from dataclasses import dataclass

from django.db.models import Q

from dashboard.pages.queries.findings import IN_SERVICE, OPEN, UNACKNOWLEDGED, Group, findings_in, grouped
from dashboard.trends.sums import Scope

GROUPS_PER_TOPIC = 4
# Enough to fill a topic even where findings fold into groups.
FINDINGS_PER_TIER = 12

_ORPHAN = Q(flag_names__contains="possible_orphan")
# Each tier is one slice of an index, where sorting by severity would read every open finding.
TOPICS = {
    "Broken": (Q(kind="error") & _ORPHAN, Q(kind="error") & ~_ORPHAN, Q(kind="silent")),
    "Keeps coming back": (Q(kind="perpetual", confirmed=True), Q(kind="perpetual", confirmed=False)),
    "Out of step": (Q(kind="drift"), Q(kind="unapplied")),
}


@dataclass(frozen=True)
class Topic:
    title: str
    groups: list[Group]


def needing_attention(scope: Scope = None) -> list[Topic]:
    waiting = findings_in(scope).filter(OPEN, IN_SERVICE, UNACKNOWLEDGED).order_by("-opened_at", "-pk")
    topics = []
    for title, tiers in TOPICS.items():
        groups: list[Group] = []
        for tier in tiers:
            if len(groups) < GROUPS_PER_TOPIC:
                groups += grouped(waiting.filter(tier)[:FINDINGS_PER_TIER])
        if groups:
            topics.append(Topic(title, groups[:GROUPS_PER_TOPIC]))
    return topics
