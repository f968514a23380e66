from django.conf import settings
from django.http import HttpRequest


def installation(request: HttpRequest) -> dict[str, object]:
    return {"public_url": settings.PUBLIC_URL, "mail_to_console": settings.MAIL_TO_CONSOLE}
