"""A real installation, whose Postgres goes away and comes back."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import requests

from tests.installation import Installation
from tests.services import Postgres, wait_until


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Postgres() as postgres:
        folder = tmp_path_factory.mktemp("lost-database")
        with Installation(folder, DATABASE_URL=postgres.url(), DRIFTBOARD_WEB_PROCESSES="1") as site:
            site.postgres = postgres
            yield site


def status(site, path):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(site.url + path, timeout=30).status_code


def test_the_first_request_after_a_restart_succeeds_however_many_connections_broke(site):
    with ThreadPoolExecutor(8) as clients, psycopg.connect(site.postgres.url()) as blocker:
        blocker.execute("LOCK ingest_heartbeat")
        for _ in range(8):
            clients.submit(status, site, "/readyz")
        wait_until(lambda: blocker.execute("SELECT count(*) >= 8 FROM pg_locks WHERE NOT granted").fetchone()[0], "all")

    site.postgres.stop()
    site.postgres.start()

    assert status(site, "/readyz") == 200


def test_without_its_database_the_server_is_alive_but_not_ready_and_recovers_by_itself(site):
    site.postgres.stop()
    assert (status(site, "/healthz"), status(site, "/readyz")) == (200, 503)

    site.postgres.start()
    wait_until(lambda: status(site, "/readyz") == 200, "readiness", 15)
