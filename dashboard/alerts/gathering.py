"""Decides which alerts share a message, and when it may go.

The first alert on a topic goes at once. What follows on that topic waits, longer each time, and goes together.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from dashboard.alerts.models import Alert, Delivery, Recipient, Schedule
from dashboard.alerts.outbox import retrying
from ingest.models import Notice

# The pause after the first, second, third and any later message on a topic within MEMORY.
PAUSES = (timedelta(seconds=10), timedelta(minutes=2), timedelta(minutes=10), timedelta(minutes=30))
MEMORY = timedelta(hours=3)
HOUR = timedelta(hours=1)
# More messages than this at one moment, as after an outage of the mail server, go as one summary.
BURST = 5
# How long a message that is being retried holds back later ones. It may be the message that the server dislikes.
PATIENCE = timedelta(hours=3)

HELD = Alert.objects.filter(delivery=None)
TOPIC_FIELDS = ("notice__type", "notice__finding__pattern", "notice__finding__provider")

Topic = tuple[str, str]


def gather_alerts() -> None:
    # Alerts for a server that is down stay here, so that it comes back to one summary and not to a flood.
    unreachable = retrying().filter(created_at__gt=timezone.now() - PATIENCE).values("recipient")
    due = HELD.filter(due_at__lte=timezone.now()).exclude(recipient__in=unreachable)
    for recipient_id in set(due.values_list("recipient", flat=True)):
        with transaction.atomic():
            for recipient in Recipient.objects.select_for_update(no_key=True).filter(pk=recipient_id):
                now = timezone.now()
                _gather_digests(recipient, now)
                _gather_prompt_alerts(recipient, now)


def _gather_digests(recipient: Recipient, now: datetime) -> None:
    for schedule in (Schedule.DAILY, Schedule.WEEKLY):
        due = HELD.filter(recipient=recipient, schedule=schedule, due_at__lte=now)
        if due.exists():
            due.update(delivery=Delivery.objects.create(recipient=recipient, kind=schedule.value))


def _gather_prompt_alerts(recipient: Recipient, now: datetime) -> None:
    recent = recipient.deliveries.filter(
        kind__in=[Delivery.Kind.ALERT, Delivery.Kind.SUMMARY], created_at__gt=now - MEMORY
    ).exclude(state=Delivery.State.CANCELLED)
    this_hour = sorted(recent.filter(created_at__gt=now - HOUR).values_list("created_at", flat=True))
    room = settings.ALERTS_PER_HOUR - len(this_hour)
    held = HELD.filter(recipient=recipient, schedule=Schedule.AT_ONCE)
    if room <= 0:
        held.update(due_at=this_hour[-settings.ALERTS_PER_HOUR] + HOUR)
        return

    paused_until = _pauses(recent)
    ready = []
    for alert_ids, topics in _bundle(held):
        due_at = min(paused_until.get(topic, now) for topic in topics)
        if due_at <= now:
            ready.append(alert_ids)
        else:
            _update(alert_ids, due_at=due_at)

    kind = Delivery.Kind.ALERT
    if len(ready) > min(room, BURST):
        kind, ready = Delivery.Kind.SUMMARY, [[pk for alert_ids in ready for pk in alert_ids]]
    for number, alert_ids in enumerate(ready, start=1):
        _update(alert_ids, delivery=Delivery.objects.create(recipient=recipient, kind=kind, reaches_cap=number == room))


def _topic(notice_type: str, pattern: str, provider: str) -> Topic:
    # One outage fails in many ways, so only perpetual diffs are told apart more finely than by their provider.
    return notice_type, pattern if notice_type == Notice.Type.CONFIRMED else provider


def _pauses(recent: QuerySet[Delivery]) -> dict[Topic, datetime]:
    messages = defaultdict(set)
    told = Alert.objects.filter(delivery__in=recent).values_list("delivery", "delivery__created_at", *TOPIC_FIELDS)
    for delivery_id, created_at, *about in told.distinct():
        messages[_topic(*about)].add((created_at, delivery_id))
    return {topic: max(sent)[0] + PAUSES[min(len(sent), len(PAUSES)) - 1] for topic, sent in messages.items()}


def _bundle(held: QuerySet[Alert]) -> Iterable[tuple[list[int], set[Topic]]]:
    """The ids and topics of alerts that belong together, as they share an upload or a topic. Oldest first."""
    rows = held.order_by("notice").values_list("pk", "notice__upload", *TOPIC_FIELDS)
    alerts = [(pk, upload_id, _topic(*about)) for pk, upload_id, *about in rows]
    parents: dict[Hashable, Hashable] = {}

    def root(node: Hashable) -> Hashable:
        while (parent := parents.get(node, node)) != node:
            parents[node] = parents.get(parent, parent)
            node = parent
        return node

    for _, upload_id, topic in alerts:
        if upload_id:
            parents[root(topic)] = root(upload_id)
    bundles: dict[Hashable, tuple[list[int], set[Topic]]] = {}
    for pk, _, topic in alerts:
        alert_ids, topics = bundles.setdefault(root(topic), ([], set()))
        alert_ids.append(pk)
        topics.add(topic)
    return bundles.values()


def _update(alert_ids: Sequence[int], **values: object) -> None:
    # SQLite takes a limited number of parameters.
    for start in range(0, len(alert_ids), 900):
        Alert.objects.filter(pk__in=alert_ids[start : start + 900]).update(**values)
