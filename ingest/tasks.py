"""Celery is only the wake-up: a message carries an id, and the sweep finds what a lost message leaves behind."""

import logging
import time
from uuid import UUID

from celery import shared_task
from django.conf import settings
from kombu.exceptions import OperationalError

from ingest.pipeline import queue

logger = logging.getLogger(__name__)

# A frozen broker costs each attempt some seconds, so after one failure uploads go by without trying.
REST_SECONDS = 10
_resting_until = 0.0


@shared_task
def work_upload(upload_id: str) -> None:
    queue.work(UUID(upload_id))


def wake_worker(upload_id: UUID) -> None:
    global _resting_until
    if not settings.REDIS_URL or time.monotonic() < _resting_until:
        return
    try:
        work_upload.delay(str(upload_id))
    except OperationalError:
        _resting_until = time.monotonic() + REST_SECONDS
        logger.warning("Redis does not answer. Uploads are stored, and wait for the sweep.")


def sweep() -> None:
    """Recover what a lost broker or a killed worker left undone."""
    for upload_id in queue.recover():
        wake_worker(upload_id)
