"""Uploads for the benchmarks, and clients that cost the machine little."""

import http.client
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from tests.recordings import recorded

HISTORY = "aws-not-persisted.color"
SIZE = 20_000
START = datetime.now(UTC) - timedelta(days=400)


def _padded(log):
    """With the refresh lines of a workspace so large that its log has SIZE bytes."""
    padding, number = b"", 0
    while len(padding) + len(log) < SIZE:
        number += 1
        line = f"aws_iam_role.service[{number}]: Refreshing state... [id={zlib.crc32(padding):08x}]"
        padding += f"\x1b[0m\x1b[1m{line}\x1b[0m\n".encode()
    return padding + log


PLAN, APPLY = _padded(recorded(HISTORY, "03-plan.log")), recorded(HISTORY, "04-apply.log")


def nightly(workspace, night, **more):
    """One upload of a workspace with two perpetual diffs, planned every hour and applied every tenth."""
    query = {"workspace": workspace, "commit": "4f2a9c1", "started_at": (START + timedelta(hours=night)).isoformat()}
    return urlencode(query | more), APPLY if night % 10 == 1 else PLAN


def post_all(port, token, uploads, clients=8):
    """Returns uploads per second."""

    def post(share):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        for query, body in share:
            connection.request("POST", f"/api/v1/uploads?{query}", body, {"Authorization": f"Bearer {token}"})
            reply = connection.getresponse()
            assert reply.status in (200, 202), reply.read()
            reply.read()

    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(post, [uploads[start::clients] for start in range(clients)]))
    return len(uploads) / (time.perf_counter() - began)
