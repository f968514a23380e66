"""The pipelines that upload during the drill."""

import http.client
import json
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from tests import logs
from tests.installation import HTTP
from tests.recordings import history, parameters_of, recorded

RECORDED = [
    "report-000-orphan-after-500.color",
    "report-001-block-never-persisted.text",
    "aws-drift.color",
    "postgres-errors.color",
    "trap-incomplete-plans.color",
]
ALERTING = "alerting"


def uploads_of(story, workspace):
    if story != ALERTING:
        return [
            (recorded(story, run["log"]), parameters_of(run) | {"workspace": workspace})
            for run in history(story)["runs"]
        ]
    # An attribute of its own makes each a pattern of its own, whose alert is not held back to go with others.
    change = {"attribute": workspace.replace("/", "_")}
    start = datetime.now(UTC) - timedelta(hours=1)
    return [
        (
            log.encode(),
            {"workspace": workspace, "commit": "c1", "started_at": (start + timedelta(minutes=at)).isoformat()},
        )
        for at, log in enumerate([logs.apply(**change), logs.plan(**change), logs.plan(**change)])
    ]


def workspaces_for(uploads):
    """The story of each workspace, and so many that they send at least this number of uploads."""
    stories = {}
    while uploads > 0:
        number = len(stories)
        story = ALERTING if number % 2 else RECORDED[number // 2 % len(RECORDED)]
        stories[f"drill/w{number}"] = story
        uploads -= len(uploads_of(story, ""))
    return stories


class Traffic:
    """Sends each upload until it is acknowledged, as the client does. `allowance` paces it."""

    def __init__(self, installation):
        self.url, self.token = installation.url, installation.token
        self.allowance, self.lock = threading.Semaphore(0), threading.Lock()
        self.acknowledged, self.answers = [], Counter()

    def send_all(self, story, workspace):
        for body, parameters in uploads_of(story, workspace):
            assert self.allowance.acquire(timeout=300), "the drill has stopped"
            url = f"{self.url}/api/v1/uploads?{urlencode(parameters)}"
            self.acknowledged.append(
                self._send(urllib.request.Request(url, body, {"Authorization": f"Bearer {self.token}"}))
            )

    def _send(self, request):
        for _ in range(240):
            try:
                with HTTP.open(request, timeout=60) as reply:
                    upload_id = json.load(reply)["id"]
            except urllib.error.HTTPError as refusal:
                self._note(f"{refusal.code} {'with' if refusal.headers['Retry-After'] else 'without'} Retry-After")
            except (OSError, http.client.HTTPException):
                self._note("no answer")
            else:
                self._note("acknowledged")
                return upload_id
            time.sleep(0.5)
        raise AssertionError("an upload was never acknowledged")

    def _note(self, answer):
        with self.lock:
            self.answers[answer] += 1
