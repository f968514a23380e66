from typing import TypeVar

from django.db.models import Model, Q, QuerySet

from dashboard.trends.sums import Scope
from ingest.models import Workspace

M = TypeVar("M", bound=Model)


def within(rows: QuerySet[M], scope: Scope, field: str = "workspace") -> QuerySet[M]:
    return rows if scope is None else rows.filter(Q((f"{field}__in", scope)))


def workspaces_called(text: str) -> QuerySet[Workspace]:
    """By name or former name; with `*` at the end, by the start of the name."""
    if text.endswith("*"):
        return Workspace.objects.filter(name__istartswith=text.removesuffix("*"))
    return Workspace.objects.named(text)
