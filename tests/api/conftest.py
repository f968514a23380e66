import pytest
from django.test import Client

from dashboard.trends.rollups import rebuild_stale
from ingest.models import Token
from tests import logs


@pytest.fixture
def held_to(db):
    """`held_to("shop/")` calls the API with a token that has this workspace prefix, and returns the response."""

    def held_to(prefix):
        secret = Token.issue("held", ["read"], workspace_prefix=prefix)[1]
        client = Client(headers={"Authorization": f"Bearer {secret}"})
        return lambda path, **query: client.get(f"/api/v1/{path}", query)

    return held_to


@pytest.fixture
def get(held_to):
    return held_to("")


@pytest.fixture
def troubled(perpetual, upload, ago):
    """Makes a workspace with a perpetual diff, then an upgrade and an error. Returns the perpetual finding."""

    def troubled(workspace="prod", versions=("1.0.0", "1.1.0"), **change):
        finding = perpetual(workspace, logs.init(versions[0]), **change)
        failure = logs.init(versions[1]) + logs.failure()
        upload(failure, workspace, commit="c1", started_at=ago(minutes=40), label="team:web", url="https://ci.test/7")
        rebuild_stale()
        return finding

    return troubled
