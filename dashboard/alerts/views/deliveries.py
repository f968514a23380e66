from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from dashboard.access.roles import Role, requires, role_of
from dashboard.alerts import outbox
from dashboard.alerts.gathering import HELD
from dashboard.alerts.models import Alert, Delivery

PAGE_SIZE = 50


@requires(Role.VIEWER)
def index(request: HttpRequest) -> HttpResponse:
    deliveries = _visible(request)
    if (state := request.GET.get("state", "")) in Delivery.State.values:
        deliveries = deliveries.filter(state=state)
    counts = Alert.objects.filter(delivery=OuterRef("pk")).values("delivery").annotate(n=Count("pk")).values("n")
    rows = deliveries.select_related("recipient__user").annotate(alert_count=Subquery(counts)).order_by("-created_at")
    held = HELD if role_of(request.user) >= Role.ADMIN else HELD.filter(recipient__user=request.user.pk)
    context = {
        "page": Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page")),
        "states": Delivery.State.choices,
        "state": state,
        "held": held.count(),
    }
    return render(request, "alerts/deliveries.html", context)


@requires(Role.VIEWER)
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    """Open to all who are signed in, as a long message to a team links here. It names findings, and no recipient."""
    delivery = get_object_or_404(Delivery, pk=pk)
    alerts = delivery.alerts.select_related("notice__finding__workspace").defer("notice__finding__record_json")
    page = Paginator(alerts.order_by("notice"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "alerts/delivery.html", {"delivery": delivery, "page": page})


@requires(Role.VIEWER)
@require_POST
def try_again(request: HttpRequest, pk: UUID) -> HttpResponse:
    delivery = get_object_or_404(_visible(request), pk=pk)
    if outbox.try_again(delivery):
        messages.success(request, "The message is back in the outbox.")
    return redirect("deliveries")


def _visible(request: HttpRequest) -> QuerySet[Delivery]:
    if role_of(request.user) >= Role.ADMIN:
        return Delivery.objects.all()
    return Delivery.objects.filter(recipient__user=request.user.pk)
