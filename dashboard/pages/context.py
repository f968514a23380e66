from django.conf import settings
from django.http import HttpRequest

from ingest.models import Heartbeat


def installation(request: HttpRequest) -> dict[str, object]:
    return {
        "public_url": settings.PUBLIC_URL,
        "mail_to_console": settings.MAIL_TO_CONSOLE,
        # Left uncalled, so that only a template that asks pays for the query.
        "worker_is_alive": Heartbeat.is_recent,
    }
