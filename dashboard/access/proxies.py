from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str | None:
    """The address that the outermost of our own proxies saw. What stands before it, the client wrote itself."""
    peer: str | None = request.META.get("REMOTE_ADDR")
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), peer or ""]
    try:
        # Postgres refuses an address with a zone, such as fe80::1%eth0.
        return str(ip_address(hops[-1 - settings.PROXY_COUNT].partition("%")[0].strip()))
    except (IndexError, ValueError):
        return peer
