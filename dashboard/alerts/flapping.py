"""A finding that keeps coming back is reported as flapping once, and then not at all until it has calmed down."""

from datetime import timedelta

from django.db.models import QuerySet

from dashboard.alerts.models import Alert
from ingest.models import Notice

RETURNS = 3
# Longer than a weekend without runs.
CALM = timedelta(days=4)


def find_flaps(notices: QuerySet[Notice]) -> dict[int, set[int]]:
    """The ids of the notices in which a flapping finding repeats itself, each with the recipients who know it flaps."""
    last = max((notice.pk for notice in notices), default=0)
    # Most findings never come back, and their history need not be read.
    returns = Notice.objects.filter(type=Notice.Type.REGRESSION, finding__in=notices.values("finding"))
    returned = set(returns.values_list("finding", flat=True))
    flaps = {}
    for notice in notices:
        spell = _restless_spell(notice.finding_id, last) if notice.finding_id in returned else []
        repeats = any(earlier.type == notice.type and earlier.pk < notice.pk for earlier in spell)
        if repeats and sum(other.type == Notice.Type.REGRESSION for other in spell) >= RETURNS:
            told = Alert.objects.filter(flapping=True, notice__finding=notice.finding_id, notice__gte=spell[-1].pk)
            flaps[notice.pk] = set(told.values_list("recipient", flat=True))
    return flaps


def _restless_spell(finding_id: int, last: int) -> list[Notice]:
    """The finding's notices since it was last calm, newest first."""
    spell: list[Notice] = []
    for notice in Notice.objects.filter(finding=finding_id, quiet=False, pk__lte=last).order_by("-pk"):
        if spell and spell[-1].created_at - notice.created_at >= CALM:
            break
        spell.append(notice)
    return spell
