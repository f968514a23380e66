import os

import pytest
from django.db import connection

from tests import logs


@pytest.mark.skipif(connection.vendor != "sqlite", reason="the drill takes Postgres away")
def test_a_full_disk_asks_for_a_retry_and_acknowledges_nothing(transactional_db, send):
    with connection.cursor() as cursor:
        # SQLite answers this as it does a full disk.
        cursor.execute("PRAGMA max_page_count = 1")
        response = send(os.urandom(2_000_000))
        cursor.execute("PRAGMA max_page_count = 1000000")

    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert send(logs.plan()).status_code == 202
