from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest import triage, workspaces
from ingest.models import Checkpoint, Finding, Notice, Workspace
from ingest.pipeline import queue
from ingest.pipeline.replay import CHECKPOINT_EVERY
from ingest.tracking import tracker
from tests import logs


def spoken():
    return list(Notice.objects.filter(quiet=False).order_by("pk").values_list("type", flat=True))


def count_tracked(monkeypatch):
    steps, track = [], tracker.track
    monkeypatch.setattr(tracker, "track", lambda memory, step, load: steps.append(step.id) or track(memory, step, load))
    return steps


def test_a_finding_keeps_its_id_and_triage_through_a_replay(perpetual, upload, ago):
    finding = perpetual()
    triage.comment(finding, "admin", "Reported upstream.")
    triage.mute(finding, "admin")

    upload(logs.plan(), commit="c1", started_at=ago(minutes=70))

    again = Finding.objects.get(kind="perpetual")
    assert (again.pk, again.status, again.muted, again.activities.count()) == (finding.pk, "open", True, 2)


def test_a_finding_that_a_late_run_disproves_is_withdrawn(perpetual, upload, ago):
    finding = perpetual()

    upload(logs.CLEAN, commit="c1", started_at=ago(minutes=55))

    finding.refresh_from_db()
    assert (finding.status, finding.events.get().type) == ("withdrawn", "withdrawn")
    assert Finding.objects.get(status="open").kind == "drift"


def test_a_plan_that_overlaps_an_apply_proves_nothing_whichever_arrives_first(upload, ago):
    upload(logs.CLEAN, commit="c1", started_at=ago(minutes=90))
    upload(logs.plan(), commit="c1", started_at=ago(minutes=60), finished_at=ago(minutes=50))
    assert Finding.objects.get().kind == "drift"

    upload(logs.apply(names=["db"]), commit="c1", started_at=ago(minutes=55), finished_at=ago(minutes=30))
    upload(logs.plan(names=["db"]), commit="c1", started_at=ago(minutes=40), finished_at=ago(minutes=39))

    assert not Finding.objects.filter(status="open").exists()


def test_a_history_queued_backwards_is_tracked_once(send, work_queue, ago, monkeypatch):
    steps = count_tracked(monkeypatch)
    for minutes in range(1, 11):
        send(logs.plan(), started_at=ago(minutes=minutes))

    work_queue()

    assert len(steps) == 10


def test_a_late_run_is_replayed_from_the_checkpoint_before_it(send, upload, work_queue, ago, monkeypatch):
    for minutes in range(CHECKPOINT_EVERY + 3, 0, -1):
        send(logs.plan(), started_at=ago(minutes=minutes))
    work_queue()
    steps = count_tracked(monkeypatch)

    upload(logs.plan(), started_at=ago(seconds=90))
    assert len(steps) == 4
    upload(logs.plan())
    assert len(steps) == 5
    assert Checkpoint.objects.count() == 2


def test_queries_do_not_grow_with_the_number_of_resources(upload):
    def queries(workspace, count):
        names = [f"r{number}" for number in range(count)]
        upload(logs.apply(names=names), workspace, commit="c1")
        with CaptureQueriesContext(connection) as captured:
            upload(logs.plan(names=names), workspace, commit="c1")
        return len(captured)

    assert queries("few", 2) == queries("many", 30)


def test_changing_the_tracked_branch_judges_the_history_anew(upload):
    upload(logs.apply(), commit="c1", branch="release")
    upload(logs.plan(), commit="c1", branch="release")
    assert not Finding.objects.exists()

    workspaces.set_tracked_branch(Workspace.objects.get(), "release")
    queue.recover()

    assert Finding.objects.get().kind == "perpetual"
    assert spoken() == []


def test_uploads_under_a_former_name_reach_the_renamed_workspace(upload, api):
    upload(logs.apply(), "old", commit="c1")
    workspaces.rename(Workspace.objects.get(), "new")

    upload(logs.plan(), "old", commit="c1")

    assert Workspace.objects.get().name == "new"
    assert [len(api("findings", workspace=name)["items"]) for name in ("old", "new")] == [1, 1]


class TestNotices:
    def test_a_confirmed_diff_is_news_once_whatever_is_replayed(self, perpetual, upload, ago):
        perpetual()
        upload(logs.plan(), commit="c1", started_at=ago(minutes=55))
        upload(logs.plan(), commit="c1")

        assert spoken() == ["confirmed"]

    def test_a_late_apply_that_completes_the_proof_is_news(self, upload, ago):
        upload(logs.plan(), commit="c1", started_at=ago(minutes=5))
        late = upload(logs.apply(), commit="c1", started_at=ago(minutes=10))

        assert (spoken(), str(Notice.objects.get().upload_id)) == (["confirmed"], late["id"])

    def test_old_runs_tell_nobody_then_or_later(self, upload, ago):
        upload(logs.apply(), commit="c1", started_at=ago(days=3))
        upload(logs.plan(), commit="c1", started_at=ago(days=2))
        upload(logs.plan(), commit="c1")

        assert (Finding.objects.get().confirmed, spoken()) == (True, [])

    def test_an_import_tells_nobody_even_where_it_completes_a_fresh_proof(self, upload, ago):
        upload(logs.plan(), commit="c1")
        upload(logs.apply(), commit="c1", started_at=ago(minutes=10), alert="false")

        assert (Finding.objects.get().confirmed, spoken()) == (True, [])

    def test_an_error_that_returns_is_a_regression(self, upload):
        for log, exit_code in ((logs.failure(), 1), (logs.CLEAN, 0), (logs.failure(), 1)):
            upload(log, exit_code=exit_code)

        assert spoken() == ["error", "resolved", "error", "regression"]
