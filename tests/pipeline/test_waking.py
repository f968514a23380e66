"""What the web process tells Celery, read back from a real Redis."""

import pytest

from dashboard.celery import app
from ingest import tasks
from ingest.models import Upload
from ingest.pipeline.queue import LARGE
from tests.services import Redis


@pytest.fixture
def broker(settings, monkeypatch):
    with Redis() as redis, app.connection_for_write(redis.url) as connection:
        settings.REDIS_URL = redis.url
        send = tasks.work_uploads.apply_async
        monkeypatch.setattr(tasks.work_uploads, "delay", lambda *ids: send(ids, connection=connection))
        yield connection


def test_a_burst_shares_messages_but_a_large_upload_travels_alone(broker):
    uploads = [Upload(size=LARGE if number == 20 else 100) for number in range(40)]

    for upload in uploads:
        tasks.wake_worker(upload)
    tasks._sender.submit(int).result()

    with broker.SimpleQueue("celery") as queue:
        messages = [queue.get_nowait().payload[0] for _ in range(queue.qsize())]
    assert sorted(pk for message in messages for pk in message) == sorted(upload.pk for upload in uploads)
    assert [uploads[20].pk] in messages
    assert len(messages) < len(uploads)
