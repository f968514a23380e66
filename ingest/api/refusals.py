from django.http import JsonResponse
from ninja import Schema


class Problem(Schema):
    """What went wrong, and what to do about it."""

    error: str


class RefusedError(Exception):
    def __init__(self, status: int, message: str, *, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after

    def response(self) -> JsonResponse:
        response = JsonResponse({"error": str(self)}, status=self.status)
        if self.retry_after:
            response["Retry-After"] = self.retry_after
        if self.status == 401:
            response["WWW-Authenticate"] = "Bearer"
        return response
