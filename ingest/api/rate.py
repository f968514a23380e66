"""Holds each token to its uploads a minute. They are counted in the database, so every process agrees."""

import time
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from ingest.api.refusals import RefusedError
from ingest.models import Token

WINDOW = timedelta(minutes=1)
# Counting costs more than storing. So after a count, a process lets a small share of what is left of the limit pass
# uncounted for a moment. Near the limit that share is nothing.
SHARE, MOMENT_SECONDS = 20, 1


@dataclass
class Allowance:
    uploads: int
    until: float


_allowances: dict[str, Allowance] = {}


def check_rate(token: Token) -> None:
    allowance = _allowances.get(token.digest)
    if allowance and allowance.uploads > 0 and time.monotonic() < allowance.until:
        allowance.uploads -= 1
        return

    limit, since = settings.UPLOADS_PER_MINUTE, timezone.now() - WINDOW
    recent = token.uploads.filter(received_at__gt=since)
    left = limit - recent.count()
    _allowances[token.digest] = Allowance(left // SHARE, time.monotonic() + MOMENT_SECONDS)
    if left <= 0:
        oldest = recent.order_by("received_at").values_list("received_at", flat=True)[-left:].first() or since
        raise RefusedError(
            429,
            f"This token is past the limit of {limit} uploads a minute. Wait, or raise DRIFTBOARD_UPLOADS_PER_MINUTE.",
            retry_after=(oldest - since).seconds + 1,
        )
