import gzip
import re
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from ingest.models import Upload, Workspace
from tests import logs
from tests.recordings import recorded


def test_an_upload_is_stored_before_the_reply_and_read_after_it(send, work_queue, api):
    response = send(logs.plan())
    assert (response.status_code, response.json()["status"]) == (202, "queued")

    work_queue()

    assert api(f"uploads/{response.json()['id']}")["status"] == "processed"
    assert Workspace.objects.get().name == "prod"


def test_the_raw_upload_is_encrypted_while_it_waits_and_gone_afterwards(send, work_queue):
    send(logs.plan(attribute="password", after="walnut-lantern-8842"))
    assert b"walnut" not in bytes(Upload.objects.get().payload)

    work_queue()

    assert Upload.objects.get().payload is None


def test_the_log_is_read_back_redacted(upload, pipeline):
    reply = upload(logs.plan(attribute="password", after="walnut-lantern-8842"))

    text = pipeline.get(f"/api/v1/uploads/{reply['id']}/log").text

    assert "demo_rule.web will be updated" in text
    assert "walnut" not in text


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: gzip.compress(data[:50]) + gzip.compress(data[50:])])
def test_gzip_is_unpacked(upload, pack):
    assert upload(pack(logs.plan().encode()))["verdict"]["counts"]["new"] == 1


def test_a_log_full_of_ampersands_is_not_taken_for_a_form(upload):
    assert upload("a && b\n" * 2000 + logs.plan())["status"] == "processed"


def test_a_form_may_hold_a_plan_alone(upload):
    assert upload(None, plan_json=recorded("cause-encoding.json", "01-plan.json"))["verdict"]["counts"]["new"] > 0


def test_a_lock_file_gives_the_provider_versions(upload):
    upload(logs.plan(), lock_file='provider "registry.terraform.io/example/demo" {\n  version = "1.4.0"\n}\n')

    assert Workspace.objects.get().providers == {"example/demo": "1.4.0"}


@pytest.mark.parametrize(
    "given", ["2026-03-01T12:00:00+02:00", "2026-03-01T12:00:00 02:00", "2026-03-01T10:00:00Z", "2026-03-01 10:00:00"]
)
def test_times_are_read_as_shells_write_them(send, given):
    send(logs.CLEAN, started_at=given)

    assert Upload.objects.get().started_at == datetime(2026, 3, 1, 10, tzinfo=UTC)


def test_a_run_never_starts_after_it_arrives(send):
    send(logs.CLEAN, started_at=(timezone.now() + timedelta(days=3)).isoformat())

    assert Upload.objects.get().started_at <= timezone.now()


def test_variables_that_were_not_set_count_as_not_given(upload):
    upload(logs.CLEAN, commit="", pr="false", exit_code="", started_at="", url="", label="", branch="refs/heads/main")

    assert Workspace.objects.get().runs.get().assessment.tracked


def test_labels_and_the_interval_set_the_workspaces_own(upload):
    upload(logs.CLEAN, label=["team:a", "prod"], interval="24h")
    upload(logs.plan(), label=["team:b", "prod"])

    workspace = Workspace.objects.get()
    assert [label.name for label in workspace.labels.all()] == ["prod", "team:b"]
    assert workspace.expected_interval == timedelta(days=1)


class TestRetries:
    def test_the_same_idempotency_key_is_one_upload(self, send):
        first = send(logs.plan(), headers={"Idempotency-Key": "job-7"})
        send(logs.CLEAN)

        assert send(logs.plan(), headers={"Idempotency-Key": "job-7"}).json()["id"] == first.json()["id"]

    def test_a_key_belongs_to_its_workspace(self, send):
        ids = {send(logs.plan(), name, headers={"Idempotency-Key": "job-7"}).json()["id"] for name in ("a", "b")}

        assert len(ids) == 2

    def test_the_same_content_and_start_is_one_upload_however_late_and_however_packed(self, send, ago):
        first = send(logs.plan(), started_at=ago(hours=1))
        send(logs.CLEAN)
        with time_machine.travel(timezone.now() + timedelta(days=2)):
            again = send(gzip.compress(logs.plan().encode()), started_at=ago(hours=1))

        assert again.json()["id"] == first.json()["id"]

    def test_an_immediate_repeat_is_one_upload(self, send):
        assert len({send(logs.plan()).json()["id"] for _ in range(3)}) == 1

    def test_the_same_log_the_next_night_is_another_run(self, send):
        first = send(logs.plan())
        with time_machine.travel(timezone.now() + timedelta(days=1)):
            assert send(logs.plan()).json()["id"] != first.json()["id"]

    def test_the_same_log_after_something_else_is_another_run(self, send):
        ids = [send(log).json()["id"] for log in (logs.plan(), logs.apply(), logs.plan(), logs.apply())]

        assert len(set(ids)) == 4

    def test_a_clock_that_runs_behind_makes_no_later_run_a_retry(self, send):
        send(logs.CLEAN)
        with time_machine.travel(timezone.now() - timedelta(seconds=5)):
            first = send(logs.plan())
        with time_machine.travel(timezone.now() + timedelta(days=1)):
            assert send(logs.plan()).json()["id"] != first.json()["id"]

    def test_other_parameters_make_another_run(self, send):
        assert send(logs.plan(), commit="a").json()["id"] != send(logs.plan(), commit="b").json()["id"]


def test_the_openapi_document_asks_for_an_interval_as_it_is_read(pipeline):
    parameters = pipeline.get("/api/v1/openapi.json").json()["paths"]["/api/v1/uploads"]["post"]["parameters"]
    [pattern] = [each["schema"]["anyOf"][0]["pattern"] for each in parameters if each["name"] == "interval"]

    assert [bool(re.search(pattern, text)) for text in ("24h", "3600", "P1D")] == [True, True, False]
