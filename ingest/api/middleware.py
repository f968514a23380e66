from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

from ingest.api.body import drain
from ingest.api.refusals import RefusedError

Handler = Callable[[HttpRequest], HttpResponseBase]

EXPLANATIONS = {
    400: "The request is malformed, or names a host other than that of DRIFTBOARD_PUBLIC_URL.",
    404: "No such route. API routes have no doubled or final slash, and /api/v1/openapi.json lists them.",
    405: "This route does not take that method. Uploads are sent with POST: add -X POST to curl -T.",
}
UNEXPLAINED = "Driftboard failed on this request. The server's log says where."


def answer_in_json(get_response: Handler) -> Handler:
    """Makes the refusals that Django writes itself as readable to a pipeline as our own."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path.lstrip("/").startswith("api/"):
            return get_response(request)
        response = get_response(request)
        if response.status_code < 300:
            return response
        drain(request)
        if response.get("Content-Type", "").startswith("application/json"):
            return response
        # The API's bare root is no route, but Django adds a slash to it and checks it for a CSRF token.
        status = 404 if response.status_code in (301, 403) else response.status_code
        explained = RefusedError(status, EXPLANATIONS.get(status, UNEXPLAINED)).response()
        if "Allow" in response:
            explained["Allow"] = response["Allow"]
        return explained

    return middleware
