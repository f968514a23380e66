"""Whether an upload's cost follows the upload and not the history before it. On Postgres, in one process.

python -m benchmarks.history
"""

import os
import statistics
import tempfile
import time
from urllib.parse import parse_qsl

from benchmarks.traffic import nightly
from dashboard.cli.startup import migrate, start_django
from tests.services import Postgres

SHORT, LONG, SAMPLES = 100, 5000, 100


def load(workspace, nights):
    """Queue all, then work all. Returns the seconds that took."""
    from django.conf import settings

    from ingest.pipeline import queue
    from ingest.pipeline.accept import accept
    from ingest.pipeline.parameters import Parameters
    from ingest.pipeline.payload import Payload

    began, uploads = time.perf_counter(), []
    for night in nights:
        query, body = nightly(workspace, night)
        payload = Payload(settings.REDACTION_KEY)
        payload.add("log", body)
        uploads.append(accept(Parameters(**dict(parse_qsl(query))), payload).pk)
    for upload_id in uploads:
        assert queue.work(upload_id)
    return time.perf_counter() - began


def measure():
    from django.db import connection

    load("warm", range(20))
    tenth, whole = (load(name, reversed(range(count))) for name, count in (("tenth", LONG // 10), ("long", LONG)))
    print(f"newest first: {LONG // 10} in {tenth:.1f} s, {LONG} in {whole:.1f} s, {whole / tenth:.1f} times as long")

    load("short", range(SHORT - SAMPLES // 2))
    # As autovacuum would have by now.
    connection.cursor().execute("VACUUM ANALYZE")
    pairs = [(load("short", [SHORT - SAMPLES // 2 + n]), load("long", [LONG + n])) for n in range(SAMPLES)]
    short, long = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    print(f"upload {SHORT}: {short:.1f} ms, upload {LONG}: {long:.1f} ms, {long / short:.2f} times as long")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        os.environ.update(DRIFTBOARD_DATA_DIR=folder, DATABASE_URL=postgres.url(), REDIS_URL="")
        start_django()
        migrate()
        measure()
