from typing import Literal

from django.conf import settings
from ninja import Router

from ingest.api.auth import Bearer, TokenRequest
from ingest.models import Finding, Workspace

router = Router(auth=Bearer("read"), tags=["findings"])


@router.get("/findings")
def list_findings(
    request: TokenRequest, workspace: str = "", status: Literal["open", "resolved"] = "open", limit: int = 100
) -> dict[str, object]:
    rows = Finding.objects.filter(request.auth.covered("workspace__name"), status=status).order_by("-last_seen", "pk")
    if workspace:
        rows = rows.filter(workspace__in=Workspace.objects.named(workspace))
    fields = ("id", "kind", "addresses", "attribute", "confirmed", "cause", "category", "flags", "reason")
    return {
        "items": [
            {name: getattr(row, name) for name in fields} | {"url": settings.PUBLIC_URL + row.get_absolute_url()}
            for row in rows[:limit]
        ]
    }
