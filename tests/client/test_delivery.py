"""A Driftboard that is down, slow or hostile to the log never harms the job."""

import gzip
import socket
import ssl
import subprocess
import threading
import time
from email.utils import formatdate

import pytest

from tests.client.conftest import TOKEN
from tests.client.receiver import Receiver, answer, drip, hang, hang_up, stored
from tests.programs import require
from tests.services import free_port

PLAN_JSON = b'{"format_version":"1.2","planned_values":{}}'


def exiting(code):
    return ["--", "sh", "-c", f"echo log; exit {code}"]


@pytest.mark.parametrize(
    "fault",
    [hang_up, answer(502, b"<html>"), answer(202, b'{"id"', {"Content-Length": 99})],
    ids=["reset", "502", "cut"],
)
def test_a_retry_repeats_the_key(client, receiver, fault):
    receiver.replies = [fault, stored()]
    done = client("run", *exiting(0))
    client("run", *exiting(0))

    first, retry, another = (upload.headers["Idempotency-Key"] for upload in receiver.uploads)
    assert first == retry != another
    assert receiver.uploads[1].headers["Authorization"] == f"Bearer {TOKEN}"
    assert "warning" not in done.stderr


def test_retry_after_is_honoured(client, receiver):
    receiver.replies = [answer(429, {"error": "Slow down."}, {"Retry-After": 1}), stored()]
    client("run", *exiting(0))

    assert receiver.uploads[1].at - receiver.uploads[0].at >= 1


@pytest.mark.parametrize("when", [lambda: 120, lambda: formatdate(time.time() + 120, usegmt=True)], ids=["in", "at"])
def test_a_retry_after_beyond_the_time_limit_ends_the_attempt(client, receiver, when):
    receiver.replies = [answer(503, {"error": "Upgrading."}, {"Retry-After": when()})]

    assert "503: Upgrading." in client("run", *exiting(0)).stderr
    assert len(receiver.uploads) == 1


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (answer(401, {"error": f"{TOKEN} has expired."}), "401: *** has expired."),
        (answer(413, b"<html>"), "413"),
        (answer(200, b"<html>Sign in</html>"), "is not Driftboard's"),
        (answer(200, {"id": 1, "url": "", "status": "processed", "verdict": {"counts": []}}), "is not Driftboard's"),
        (answer(302, b"", {"Location": "/login?next=x"}), "redirects to /login."),
        (answer(307, b"", {"Location": "/elsewhere"}), "redirects to /elsewhere."),
    ],
)
def test_a_refusal_is_a_warning_and_is_neither_retried_nor_followed(client, receiver, reply, advice):
    receiver.replies = [reply]
    done = client("run", "--fail-on", "drift", *exiting(2))

    assert (done.returncode, len(receiver.uploads), receiver.fetched) == (2, 1, [])
    assert advice in done.stderr
    assert TOKEN not in done.stderr


@pytest.mark.parametrize("reply", [hang, drip])
def test_a_server_that_never_finishes_is_abandoned(program, receiver, reply):
    receiver.replies = [reply]
    done = subprocess.run([*program, "run", "--timeout", "1", *exiting(0)], capture_output=True, text=True, timeout=9)

    assert done.returncode == 0
    assert "did not answer in time" in done.stderr


def test_a_resolver_that_never_answers_is_abandoned(client, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: threading.Event().wait(20) or [])

    assert "did not answer in time" in client("run", "--timeout", "0.5", *exiting(0)).stderr


@pytest.mark.parametrize(("options", "code", "expected"), [([], 0, 0), (["--strict"], 2, 1), (["--strict"], 11, 11)])
def test_only_strict_fails_when_the_server_is_down(client, monkeypatch, options, code, expected):
    monkeypatch.setenv("DRIFTBOARD_URL", f"http://127.0.0.1:{free_port()}")
    done = client("run", "--timeout", "0.5", *options, *exiting(code))

    assert done.returncode == expected
    assert "The upload failed" in done.stderr


def test_a_log_that_the_server_cannot_read_fails_only_when_strict(client, receiver):
    receiver.replies = [stored("failed", error="It is not a log.")]

    assert "It is not a log." in client("run", *exiting(0)).stderr
    assert [client("run", *options, *exiting(0)).returncode for options in ([], ["--strict"])] == [0, 1]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DRIFTBOARD_URL", ""),
        ("DRIFTBOARD_URL", "file:///tmp"),
        ("DRIFTBOARD_TOKEN", ""),
        ("DRIFTBOARD_TOKEN", "se\ncret"),
    ],
)
def test_a_missing_or_malformed_setting_is_named_and_the_command_runs(client, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    done = client("run", *exiting(0))

    assert (done.returncode, done.stdout) == (0, "log\n")
    assert f"Set {name}" in done.stderr
    assert "cret" not in done.stderr


def test_a_private_ca_is_trusted_only_when_given(client, job, monkeypatch):
    subject = ["-subj", "/CN=tests", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"]
    subprocess.run([require("openssl"), "req", "-x509", *key, *subject, "-out", "ca.pem"], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("ca.pem", "key.pem")
    with Receiver(tls) as private:
        monkeypatch.setenv("DRIFTBOARD_URL", private.url)

        assert "set DRIFTBOARD_CA_FILE" in client("run", *exiting(0)).stderr
        assert "cannot be read as PEM" in client("run", "--ca-file", "key.pem", *exiting(0)).stderr
        assert private.uploads == []
        assert "All is well" in client("run", "--ca-file", "ca.pem", *exiting(0)).stderr


@pytest.mark.parametrize(
    ("system", "annotation"),
    [
        ("GITHUB_ACTIONS", "::warning title=Driftboard::The upload failed. The server answered 403: 100%250A\n"),
        (
            "TF_BUILD",
            "##vso[task.logissue type=warning]Driftboard: The upload failed. The server answered 403: 100%AZP250A\n",
        ),
        ("GITLAB_CI", "driftboard: warning: The upload failed. The server answered 403: 100%0A\n"),
    ],
)
def test_a_failed_upload_is_annotated(client, receiver, monkeypatch, system, annotation):
    monkeypatch.setenv(system, "true")
    receiver.replies = [answer(403, {"error": "100%0A"})]

    assert client("run", *exiting(0)).stderr == annotation


def test_the_server_cannot_give_the_runner_a_command(client, receiver):
    text = "x\n::add-mask::a\r::error::b\u2028::c\x85 ###[error]d ##vso[task.complete]e \x1b[2J \ud800"
    receiver.replies = [stored(summary=text), stored("failed", error=text), answer(400, {"error": text})]
    printed = "".join(client("run", *exiting(0)).stderr for _ in range(3))

    assert printed.count("add-mask") == 3
    assert all(line.startswith("driftboard: ") and line.isprintable() for line in printed.splitlines())
    assert "##" not in printed


@pytest.mark.parametrize(
    ("code", "reply", "expected"),
    [
        (2, stored(counts={"perpetual": 3, "new": 1}), 0),
        (2, stored(counts={"perpetual": 3, "drift": 1}), 2),
        (2, stored(counts={"new-perpetual": 1}), 2),
        (0, stored(counts={"drift": 1}), 2),
        (2, stored(complete=False), 2),
        (2, stored(counts={"error": 1}), 2),
        (1, stored(), 1),
        (1, stored(counts={"drift": 1}), 1),
    ],
)
def test_the_gate(client, receiver, code, reply, expected):
    receiver.replies = [reply]

    assert client("run", "--fail-on", "drift,new-perpetual", *exiting(code)).returncode == expected


@pytest.mark.parametrize("code", [0, 2])
def test_the_code_stands_when_no_verdict_arrives(client, receiver, code):
    receiver.replies = [stored("queued")]

    assert client("run", "--timeout", "0.6", "--fail-on", "drift", *exiting(code)).returncode == code


def test_a_late_verdict_is_awaited_and_appended_as_markdown(client, receiver, job):
    receiver.replies = [stored("queued"), answer(502, b""), stored(summary="1 undoes drift")]
    (job / "summary.md").write_text("Earlier\n")
    done = client("run", "--markdown", "summary.md", *exiting(2))

    assert (done.returncode, len(receiver.uploads)) == (2, 1)
    assert (job / "summary.md").read_text() == "Earlier\n**1 undoes drift**\n\n"


def test_markdown_that_cannot_be_written_does_not_change_the_gate(client):
    done = client("run", "--markdown", "missing/summary.md", "--fail-on", "drift", *exiting(2))

    assert done.returncode == 0
    assert "The Markdown was not written" in done.stderr


def test_an_oversized_log_is_shown_whole_and_not_sent(client, receiver, monkeypatch):
    monkeypatch.setenv("DRIFTBOARD_MAX_UPLOAD_MIB", "1")
    done = client("run", "--", "head", "-c", "3000000", "/dev/zero")

    assert (done.returncode, len(done.stdout), receiver.uploads) == (0, 3000000, [])
    assert "limit of 1 MiB" in done.stderr


def test_an_oversized_plan_is_left_out(client, receiver, job, monkeypatch):
    monkeypatch.setenv("DRIFTBOARD_MAX_UPLOAD_MIB", "1")
    (job / "plan.log").write_bytes(b"log")
    (job / "plan.json").write_bytes(gzip.compress(PLAN_JSON + b" " * 2**21))
    client("upload", "plan.log", "plan.json")

    assert receiver.upload.parts == {"log": b"log"}


def test_upload_pairs_a_log_with_its_plan_and_keeps_the_order(client, receiver, job):
    wide = PLAN_JSON.decode().encode("utf-16")
    files = {"apply.log.gz": gzip.compress(b"applied"), "plan.log": b"planned", "shown": wide, "x.lock.hcl": b"lock"}
    for name, content in files.items():
        (job / name).write_bytes(content)
    done = client("upload", *files, "--workspace", "a/b c", "--exit-code", "2", "--label", "x", "--label", "y&z")

    apply, plan = receiver.uploads
    assert done.returncode == 0
    assert apply.parts == {"log": b"applied", "lock_file": b"lock"}
    assert plan.parts == {"log": b"planned", "plan_json": wide, "lock_file": b"lock"}
    assert plan.facts == {"workspace": ["a/b c"], "exit_code": ["2"], "label": ["x", "y&z"]}
    assert "exit_code" not in apply.facts


def test_upload_reads_standard_input_and_gates_on_the_given_code(program, receiver):
    receiver.replies = [stored(complete=False)]
    done = subprocess.run([*program, "upload", "-", "--exit-code", "2", "--fail-on", "drift"], input=b"log")

    assert (done.returncode, receiver.upload.parts) == (2, {"log": b"log"})


def test_upload_names_a_file_that_it_cannot_read(client, receiver, job):
    (job / "cut.gz").write_bytes(gzip.compress(b"log")[:-9])

    for name in ("missing.log", "cut.gz"):
        done = client("upload", name)
        assert (done.returncode, receiver.uploads) == (64, [])
        assert f"{name} cannot be read" in done.stderr
