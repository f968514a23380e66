"""Records what this release stores, for every later one to open: python -m tests.upkeep.release

The keys, token and password in the recording guard nothing else.
"""

import json
import os
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

from dashboard.cli.startup import start_django
from tests import logs
from tests.installation import Installation
from tests.recordings import history, parameters_of, recorded
from tests.services import wait_until

RELEASES = Path(__file__).parent / "releases"
HISTORIES = [
    "report-001-block-never-persisted.text",
    "report-003-crash-then-state-schema.color",
    "secrets-in-the-open.json",
    "two-workspaces-one-role.text",
]
SETTINGS = {
    "DRIFTBOARD_PUBLIC_URL": "http://localhost",
    "DRIFTBOARD_ALERT_TO": "platform@example.com",
    "DRIFTBOARD_LOG_RETENTION_DAYS": "36500",
}
PASSWORD = "plum-orbit-lantern"
# A plan that repeats this apply's change is perpetual only if the redaction key and the tracker's memory both last.
HIDDEN = {"attribute": "password", "before": "", "after": "walnut-lantern-8842"}
WEBHOOK = "https://hooks.example.invalid/driftboard"


def send_runs(installation):
    for name in HISTORIES:
        for run in history(name)["runs"]:
            parameters = parameters_of(run, name.rpartition(".")[0] + "/")
            installation.api("uploads", recorded(name, run["log"]), label="team:web", wait=60, **parameters)
    earlier = datetime.now(UTC) - timedelta(minutes=5)
    installation.api("uploads", logs.apply().encode(), workspace="alerted", commit="c1", started_at=earlier, wait=60)
    installation.api("uploads", logs.plan().encode(), workspace="alerted", commit="c1", wait=60)
    installation.api("uploads", logs.apply(**HIDDEN).encode(), workspace="hidden", commit="c1", wait=60)
    installation.api("uploads", b"npm run build\n", workspace="failed", wait=60)
    wait_until(lambda: "platform@example.com" in installation.output.read_text(), "the alert")


def decide():
    """What people add, and no upload could bring back."""
    from django.contrib.auth.models import User

    from dashboard.access import audit
    from dashboard.alerts.models import Recipient
    from ingest import triage
    from ingest.encryption import encrypt
    from ingest.models import Finding, MuteRule

    admin = User.objects.create_superuser("admin", "admin@example.com", PASSWORD)
    first, second, *_ = Finding.objects.filter(status="open").order_by("pk")
    triage.acknowledge(first, "admin")
    triage.assign(first, "admin", admin)
    triage.comment(first, "admin", "Reported upstream.")
    triage.link_ticket(first, "admin", "https://tickets.example.com/7")
    triage.mute(second, "admin")
    rule = MuteRule.objects.create(workspace_pattern="two-*", attribute="tags*", reason="Shared", created_by="admin")
    triage.apply_mute_rules()
    audit.record("admin", "added mute rule", str(rule))
    secrets = {"encrypted_url": encrypt(WEBHOOK.encode()), "encrypted_secret": encrypt(PASSWORD.encode())}
    webhook = Recipient.objects.create(channel="webhook", name="Pager", host="hooks.example.invalid", **secrets)
    # It matches no workspace, so that opening the recording sends nothing.
    webhook.subscriptions.create(workspace_pattern="elsewhere/*", schedule="weekly")


def leave_an_upload_waiting():
    from django.conf import settings

    from ingest.pipeline.accept import accept
    from ingest.pipeline.parameters import Parameters
    from ingest.pipeline.payload import Payload

    payload = Payload(settings.REDACTION_KEY)
    payload.add("log", logs.failure().encode())
    return str(accept(Parameters(workspace="waiting"), payload).pk)


def replies(installation):
    """What the API says of each stored thing, by path. Trends are left out, as they move with the date."""
    paths = []
    for subject, query in (("findings", {"status": "all"}), ("runs", {}), ("uploads", {})):
        paths += [f"{subject}/{item['id']}" for item in installation.api(subject, limit=1000, **query)["items"]]
    paths += [f"{path}/changes" for path in paths if path.startswith("runs/")]
    # These are worded anew for each request, and a later release may word them better.
    worded = {"advice", "verdict"}
    return {path: {k: v for k, v in installation.api(path).items() if k not in worded} for path in paths}


def record(scratch, folder):
    with Installation(scratch, **SETTINGS) as installation:
        send_runs(installation)
        os.environ.update(installation.env)
        start_django()
        decide()
        stored = {"token": installation.token, "replies": replies(installation)}
    stored["waiting"] = leave_an_upload_waiting()

    folder.mkdir(parents=True)
    (folder / "stored.json").write_text(json.dumps(stored, indent=1) + "\n")
    installation.run("backup", folder / "backup.zip")
    [database] = installation.data.glob("*.sqlite3")
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with tarfile.open(folder / "data.tar.xz", "w:xz") as archive:
        for path in (database, installation.data / "keys"):
            archive.add(path, path.name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(scratch, RELEASES / version("driftboard"))
