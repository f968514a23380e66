import logging
from importlib.metadata import version
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern, path
from ninja import NinjaAPI
from ninja.errors import ValidationError

from dashboard.api import findings
from ingest.api import uploads
from ingest.api.refusals import RefusedError

logger = logging.getLogger(__name__)

api = NinjaAPI(title="Driftboard", version=version("driftboard"), docs_url=None, urls_namespace="api")
api.add_router("", uploads.router)
api.add_router("", findings.router)


@api.exception_handler(RefusedError)
def refused(request: HttpRequest, error: RefusedError) -> HttpResponse:
    return error.response()


@api.exception_handler(Http404)
def not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    return RefusedError(404, "There is no such thing, or this token may not read it.").response()


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return RefusedError(400, " ".join(map(_explain, error.errors))).response()


def _explain(fault: dict[str, Any]) -> str:
    name = next(step for step in reversed(fault["loc"]) if isinstance(step, str))
    if fault["type"] == "missing":
        return f"The query lacks `{name}`. Add ?{name}=... to the URL, and quote the URL in a shell."
    return f"`{name}` is not valid: {fault['msg'].removeprefix('Value error, ')}."


# A full disk is an OperationalError in both databases.
@api.exception_handler(OperationalError)
@api.exception_handler(InterfaceError)
def unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.error("The database cannot be used", exc_info=error)
    return RefusedError(503, "The database is away or full. Send the request again.", retry_after=5).response()


routes, app_name, namespace = api.urls
for route in routes:
    # Tokens guard these. The redirect to the sign-in page would look like success to curl.
    assert isinstance(route, URLPattern)
    login_not_required(route.callback)

urlpatterns = [path("api/v1/", (routes, app_name, namespace))]
