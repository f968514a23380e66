from datetime import timedelta

import time_machine
from django.utils import timezone

from ingest.models import Log, Upload
from ingest.pipeline import queue
from ingest.upkeep.retention import expire
from tests import logs


def expire_after(days):
    with time_machine.travel(timezone.now() + timedelta(days=days)):
        expire()


def test_logs_expire_while_findings_and_their_evidence_stay(perpetual, upload, ago):
    finding = perpetual()
    expire_after(89)
    assert Log.objects.count() == 2

    expire_after(91)
    assert Log.objects.count() == 0

    upload(logs.plan(), commit="c1", started_at=ago(minutes=70))
    finding.refresh_from_db()
    assert (finding.status, finding.confirmed) == ("open", True)


def test_a_failed_upload_can_be_run_again_for_fourteen_days(upload):
    upload("no Terraform here\n")
    expire_after(13)
    assert Upload.objects.get().payload

    expire_after(15)

    assert (Upload.objects.get().status, queue.run_again(Upload.objects.get())) == ("failed", False)


def test_a_failed_upload_can_be_sent_again_once_its_content_is_gone(send, work_queue, ago):
    same = {"started_at": ago(hours=1), "headers": {"Idempotency-Key": "job-7"}}
    send("no Terraform here\n", **same)
    work_queue()
    expire_after(15)

    assert send("no Terraform here\n", **same).json()["status"] == "queued"
