"""Accepting 20 kB uploads, against a bare Django view under the same gunicorn and Postgres.

python -m benchmarks.accepting
"""

import os
import statistics
import subprocess
import sys
import tempfile

import psycopg

from benchmarks.traffic import nightly, post_all
from dashboard.cli.serve import gunicorn_options
from dashboard.cli.startup import start_django
from tests.installation import Installation
from tests.services import Postgres, Redis, free_port, is_listening, wait_until

ROUNDS, UPLOADS = 5, 1500


def main():
    with tempfile.TemporaryDirectory() as folder, Postgres(durable=True) as postgres, Redis() as redis:
        ours = Installation(
            folder, DATABASE_URL=postgres.url(), REDIS_URL=redis.url, DRIFTBOARD_UPLOADS_PER_MINUTE="1000000"
        )
        os.environ.update(ours.env)
        start_django()
        with psycopg.connect(postgres.url()) as database:
            database.execute("CREATE TABLE bare_body (id serial PRIMARY KEY, content bytea)")
        port = free_port()
        command = [sys.executable, "-m", "gunicorn", "benchmarks.bare_view", f"--bind=127.0.0.1:{port}"]
        with subprocess.Popen([*command, *gunicorn_options()]) as bare:
            try:
                # Without workers, which would take the processors from one side only.
                ours.start_server()
                wait_until(lambda: is_listening(port), "the bare view")
                compare(port, ours)
            finally:
                bare.terminate()
                ours.stop()


def compare(bare_port, ours):
    rates = []
    for number in range(ROUNDS + 1):
        uploads = [nightly(f"w{n % 100}", (number * UPLOADS + n) // 100 * 10) for n in range(UPLOADS)]
        rates.append([post_all(port, ours.token, uploads) for port in (bare_port, ours.port)])
    rates = rates[1:]  # The first round warms up.
    bare, driftboard = map(statistics.median, zip(*rates, strict=True))
    ratios = sorted(b / a for a, b in rates)
    print(f"bare view {bare:.0f}/s, Driftboard {driftboard:.0f}/s")
    print(f"ratio {statistics.median(ratios):.2f} (rounds: {ratios[0]:.2f} to {ratios[-1]:.2f})")


if __name__ == "__main__":
    main()
