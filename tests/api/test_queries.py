from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest import triage
from tests.api.routes import read_routes, request_about

# One of each is for the token.
QUERIES = {}


def test_a_route_makes_the_same_few_queries_however_many_rows_it_shows(get, troubled, sign_in):
    def count_queries(route):
        path, query = request_about(finding, route)
        with CaptureQueriesContext(connection) as queries:
            assert get(path, **query).status_code == 200
        return len(queries)

    finding = troubled("a")
    get("findings")
    few = {route: count_queries(route) for route in read_routes()}
    for name in "bc":
        triage.assign(troubled(name, attribute=name), "member", sign_in("member").user)
    many = {route: count_queries(route) for route in read_routes()}

    assert few == QUERIES
    assert many == QUERIES
