"""Loading past logs."""

import gzip
import os
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.client.receiver import answer, stored
from tests.recordings import history, recorded
from tests.services import wait_until

PLAN = "Plan: 0 to add, 1 to change, 0 to destroy.\n"
APPLY = "Apply complete! Resources: 0 added, 1 changed, 0 destroyed.\n"
SHA = "c0ffee12" * 5
MARCH_1 = 1772323200


@pytest.fixture
def write(job):
    def write(files, modified=MARCH_1):
        for name, content in files.items():
            path = job / "logs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            os.utime(path, (modified, modified))

    return write


def stamped(minute, *lines):
    return "\ufeff" + "".join(f"2026-02-03T04:{minute:02}:{n:02}.1234567Z {line}\n" for n, line in enumerate(lines))


def checkout(ref):
    git = "[command]/usr/bin/git"
    return [f"{git} checkout --progress --force {ref}", f"{git} log -1 --format='%H'", f"'{SHA}'"]


def test_a_folder_goes_oldest_first_and_alerts_nobody(client, receiver, write):
    plan_json = '{"format_version":"1.2","planned_values":{}}'
    write({"net/10-plan.log": PLAN, "net/10-plan.json": plan_json, "net/9-apply.log.gz": gzip.compress(APPLY.encode())})
    write({"prod/db/old.txt": PLAN.encode("utf-16")}, MARCH_1 - 60)
    write({"notes.txt": "hello", "state.json": '{"format_version":"1.0","values":{}}', ".terraform/x.log": PLAN})
    done = client("import", "logs")

    old, apply, plan = receiver.uploads
    assert done.returncode == 0
    assert (old["workspace"], old["started_at"]) == ("prod/db", "2026-02-28T23:59:00+00:00")
    assert (apply.parts, plan.parts) == (
        {"log": APPLY.encode()},
        {"log": PLAN.encode(), "plan_json": plan_json.encode()},
    )
    assert apply["started_at"] < plan["started_at"]
    assert {(upload["alert"], upload["tracked"]) for upload in receiver.uploads} == {("false", "false")}
    assert f"Sending [{'=' * 30}] 3/3" in done.stderr


def test_a_second_import_repeats_its_keys_though_the_files_were_copied(client, receiver, write):
    for modified in (MARCH_1, MARCH_1 + 999):
        write({"net/monday.log": PLAN, "net/tuesday.log": PLAN}, modified)
        client("import", "logs", "--assume-tracked")

    keys = [upload.headers["Idempotency-Key"] for upload in receiver.uploads]
    assert keys[:2] == keys[2:]
    assert keys[0] != keys[1]
    assert "tracked" not in receiver.uploads[0].facts


def test_each_job_of_a_github_archive_is_sent_once(client, receiver, job):
    with zipfile.ZipFile(job / "1.zip", "w") as archive:
        archive.writestr("0_apply (net).txt", stamped(5, *checkout("-B main refs/remotes/origin/main"), APPLY))
        archive.writestr("apply (net)/2_Apply.txt", stamped(5, APPLY))
        archive.writestr("apply (net)/system.txt", "")
        archive.writestr("1_lint (net).txt", stamped(5, "All good"))
    with zipfile.ZipFile(job / "2.zip", "w") as archive:
        archive.writestr("plan (net)/10_Plan.txt", stamped(2, PLAN))
        archive.writestr("plan (net)/2_Checkout.txt", stamped(1, *checkout("refs/remotes/pull/12/merge")))
    client("import", ".", "--match", r"\((?P<stack>\w+)\)", "--workspace", "acme/{stack}")

    plan, apply = receiver.uploads
    assert (plan["workspace"], plan["pr"], plan["commit"]) == ("acme/net", "12", SHA)
    assert (plan["started_at"], plan["finished_at"]) == (
        "2026-02-03T04:01:00.123456+00:00",
        "2026-02-03T04:02:00.123456+00:00",
    )
    assert (apply["workspace"], apply["branch"], apply["commit"]) == ("acme/net", "main", SHA)
    assert "tracked" not in apply.facts


@pytest.mark.parametrize(
    ("line", "facts"),
    [
        ("Checking out c0ffee12 as detached HEAD (ref is v1.x)...", {"commit": "c0ffee12", "branch": "v1.x"}),
        ("Checking out c0ffee12 as refs/merge-requests/4/head...", {"pr": "4"}),
        (f"Checking out Revision {SHA} (refs/remotes/origin/main)", {"commit": SHA, "branch": "main"}),
        ("\x1b[32;1mChecking out c0ffee12 as detached HEAD (ref is refs/merge-requests/4/train)...", {"pr": "4"}),
        (f"Checking out Revision {SHA} (PR-12)", {"pr": "12"}),
        (f"Checking out Revision {SHA} (refs/remotes/origin/pr/12/merge)", {"pr": "12"}),
        (f"Checking out Revision {SHA} (PR-12-notes)", {"branch": "PR-12-notes"}),
        (f"Checking out Revision {SHA} (detached)", {"commit": SHA, "tracked": "false"}),
        (
            f"Loading library steps@main\nChecking out Revision {'1' * 40} (main)\n"
            f"[Pipeline] checkout\nChecking out Revision {SHA} (topic)",
            {"commit": SHA, "branch": "topic"},
        ),
        ("[2026-01-02T03:04:05.678Z] + tofu plan", {"started_at": "2026-01-02T03:04:05.678000+00:00"}),
        ('{"@timestamp":"2026-01-02T03:04:05.6+02:00"}', {"started_at": "2026-01-02T03:04:05.600000+02:00"}),
        ("section_start:1767323045:step_script\r", {"started_at": "2026-01-02T03:04:05+00:00"}),
        ('  ~ expires = "2030-01-02T03:04:05Z"', {"started_at": "2026-03-01T00:00:00+00:00"}),
    ],
)
def test_what_a_log_says_about_itself(client, receiver, write, line, facts):
    write({"net/plan.log": f"{line}\n{PLAN}"})
    client("import", "logs")

    assert {name: receiver.upload[name] for name in facts} == facts


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("plan-20260105-0930.log", "2026-01-05T09:30:00"),
        ("2026/01/05/plan.log", "2026-01-05T00:00:00"),
        ("2026-03-01-plan.log", "2026-03-01T00:01:00"),
        ("build-20261399.log", "2026-03-01T00:01:00"),
    ],
)
def test_a_date_in_the_name_is_used_unless_the_file_is_more_exact(client, receiver, write, name, time):
    write({name: PLAN}, MARCH_1 + 60)
    client("import", "logs")

    assert receiver.upload["started_at"] == f"{time}+00:00"


def test_a_manifest_saved_by_a_spreadsheet_overrides_the_log(client, receiver, write, job):
    write({"net/a.log": stamped(1, PLAN)})
    rows = "\ufeffFile,workspace,branch,started_at,pr\r\n.\\net\\a.log, prod ,main,2026-01-05 09:30,\r\n"
    rows += "gone.log,x,,,\r\n\r\n"
    (job / "runs.csv").write_bytes(rows.encode())
    done = client("import", "logs", "--manifest", "runs.csv")

    facts = {"workspace": ["prod"], "branch": ["main"], "started_at": ["2026-01-05T09:30:00+00:00"], "alert": ["false"]}
    assert receiver.upload.facts == facts
    assert "gone.log, which was not found" in done.stderr


@pytest.mark.parametrize(
    ("options", "manifest", "advice"),
    [
        (["--manifest", "runs.csv"], "file;branch\n", "comma-separated"),
        (["--manifest", "runs.csv"], "file,started_at\na.log,1/5/26\n", "row 2"),
        (["--workspace", "{stack}"], "", "{folder}"),
        (["--match", "("], "", "--match"),
        (["elsewhere"], "", "elsewhere does not exist"),
    ],
)
def test_a_mistake_is_named_before_anything_is_sent(client, receiver, write, job, options, manifest, advice):
    write({"a.log": PLAN})
    (job / "runs.csv").write_text(manifest)
    done = client("import", "logs", *options)

    assert (done.returncode, receiver.uploads) == (64, [])
    assert advice in done.stderr


def test_a_dry_run_lists_and_sends_nothing(client, receiver, write):
    write({"net/a.log": PLAN})

    assert (
        "2026-03-01T00:00:00+00:00\tfile\tnet\tunknown\t\tnet/a.log\n" in client("import", "logs", "--dry-run").stdout
    )
    assert receiver.uploads == []


def test_a_bad_log_does_not_stop_the_rest(client, receiver, write, monkeypatch):
    monkeypatch.setenv("DRIFTBOARD_MAX_UPLOAD_MIB", "1")
    write({"1.log": PLAN, "2.zip": "cut", "3.log.gz": gzip.compress(PLAN.encode() + b" " * 2**24), "4.log": APPLY})
    receiver.replies = [answer(400, {"error": "No."}), stored()]
    done = client("import", "logs")

    assert (done.returncode, len(receiver.uploads)) == (1, 2)
    for words in ("Stored 1 of 3", "1.log was not sent", "2.zip cannot be read", "3.log.gz was not sent. It is over"):
        assert words in done.stderr


def test_a_refused_token_stops_the_import(client, receiver, write):
    write({"1.log": PLAN, "2.log": APPLY})
    receiver.replies = [answer(401, {"error": "Expired."})]

    assert (client("import", "logs").returncode, len(receiver.uploads)) == (1, 1)


def test_a_recorded_history_imported_twice_is_stored_once_and_shows_its_perpetual_diff(connected, client, write, job):
    name = "report-001-block-never-persisted.text"
    runs = history(name)["runs"][:4]
    (job / "runs.csv").write_text("file,branch,commit\n" + "".join(f"{r['log']},main,{r['commit']}\n" for r in runs))
    for modified in (MARCH_1, MARCH_1 + 999):
        write({run["log"]: recorded(name, run["log"]) for run in runs}, modified)
        assert client("import", "logs", "--workspace", "imported", "--manifest", "runs.csv").returncode == 0

    wait_until(lambda: "perpetual" in [found["kind"] for found in connected.findings("imported")], "a finding", 20)
    with closing(sqlite3.connect(*connected.data.glob("*.sqlite3"))) as database:
        (count,) = database.execute("select count(*) from ingest_upload where workspace_name = 'imported'").fetchone()
    assert count == len(runs)
