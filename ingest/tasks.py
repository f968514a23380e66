"""Celery is only the wake-up: a message carries ids, and the sweep finds what a lost message leaves behind."""

import logging
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

from celery import shared_task
from django.conf import settings
from kombu.exceptions import OperationalError

from ingest.models import Upload
from ingest.pipeline import queue

logger = logging.getLogger(__name__)

# Sending a message costs as much as storing an upload, so uploads that arrive in the pause after one share the next.
PAUSE_SECONDS = 0.05

_unannounced: deque[UUID] = deque()
# A thread of its own, so that no reply waits for a frozen broker.
_sender = ThreadPoolExecutor(max_workers=1)


@shared_task
def work_uploads(*upload_ids: UUID) -> None:
    for upload_id in upload_ids:
        queue.work(upload_id)


def wake_worker(upload: Upload) -> None:
    if not settings.REDIS_URL:
        return
    if upload.size >= queue.LARGE:
        # Alone, or it would hold up those behind it in the message.
        _sender.submit(_send, upload.pk)
    else:
        _unannounced.append(upload.pk)
        _sender.submit(_announce)


def sweep() -> None:
    """Recover what a lost broker or a killed worker left undone."""
    for upload_id in queue.recover():
        if not settings.REDIS_URL or not _send(upload_id):
            break


def _announce() -> None:
    if _unannounced:
        _send(*[_unannounced.popleft() for _ in range(len(_unannounced))])
        time.sleep(PAUSE_SECONDS)


def _send(*upload_ids: UUID) -> bool:
    try:
        work_uploads.delay(*upload_ids)
    except OperationalError:
        logger.warning("Redis does not answer. Uploads are stored, and wait for the sweep.")
        return False
    return True
