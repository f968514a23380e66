from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from dashboard.access import audit
from dashboard.access.roles import Role, requires
from dashboard.alerts import outbox, unsubscribing
from dashboard.alerts.forms import TargetForm, TeamAddressForm
from dashboard.alerts.models import Delivery, Recipient
from dashboard.alerts.views.permissions import recipients_managed_by
from ingest.encryption import decrypt

# People choose their own address, so without a limit anyone could flood a stranger's.
TESTS_PER_HOUR = 10


@requires(Role.ADMIN)
@never_cache
def add(request: HttpRequest, channel: str) -> HttpResponse:
    if channel not in Recipient.Channel.values:
        raise Http404
    form = (TeamAddressForm if channel == Recipient.Channel.EMAIL else TargetForm)(channel, request.POST or None)
    if not form.is_valid():
        return render(request, "alerts/recipient.html", {"form": form, "channel": channel})
    recipient = form.save()
    audit.record(request.user.get_username(), "added alert target", f"{recipient} {recipient.host}".strip())
    if recipient.encrypted_secret:
        secret = decrypt(recipient.encrypted_secret).decode()
        return render(request, "alerts/secret.html", {"recipient": recipient, "secret": secret})
    messages.success(request, f"{recipient} will hear of every newly confirmed perpetual diff.")
    return redirect("subscriptions")


@requires(Role.ADMIN)
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    recipient = get_object_or_404(Recipient, pk=pk, user=None)
    if recipient.is_from_settings:
        messages.error(request, f"To remove {recipient}, take it out of DRIFTBOARD_ALERT_TO first.")
    elif request.method == "POST":
        recipient.delete()
        audit.record(request.user.get_username(), "removed alert target", str(recipient))
        messages.success(request, f"Removed {recipient}.")
    else:
        return render(request, "alerts/remove.html", {"recipient": recipient})
    return redirect("subscriptions")


@requires(Role.VIEWER)
@require_POST
def send_test(request: HttpRequest, pk: int) -> HttpResponse:
    recipient = get_object_or_404(recipients_managed_by(request), pk=pk)
    tests = recipient.deliveries.filter(kind=Delivery.Kind.TEST, created_at__gt=timezone.now() - timedelta(hours=1))
    if not recipient.is_listening:
        messages.error(request, f"{recipient} is unsubscribed or has no email address.")
    elif tests.count() >= TESTS_PER_HOUR:
        messages.error(request, f"{recipient} has had {TESTS_PER_HOUR} tests in the last hour. Try again later.")
    elif error := outbox.send_test(recipient).error:
        messages.error(request, f"The test was not delivered. {error}")
    elif recipient.address and settings.MAIL_TO_CONSOLE:
        messages.warning(request, "No mail server is set, so the test went to the server's console. Set EMAIL_URL.")
    else:
        messages.success(request, f"Sent a test to {recipient}.")
    return redirect("subscriptions")


@requires(Role.VIEWER)
@require_POST
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    recipient = get_object_or_404(recipients_managed_by(request), pk=pk)
    recipient.unsubscribed_at = None
    recipient.save(update_fields=["unsubscribed_at"])
    audit.record(request.user.get_username(), "resumed alerts", str(recipient))
    messages.success(request, f"{recipient} gets alerts again.")
    return redirect("subscriptions")


@login_not_required
# A mail provider posts here with no cookie (RFC 8058); the signed token is the proof.
@csrf_exempt
@never_cache
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    recipient = unsubscribing.recipient_of(token)
    # Link scanners fetch every address in a mail, so a GET only asks.
    if recipient and request.method == "POST" and unsubscribing.unsubscribe(recipient):
        recipient.refresh_from_db()
        audit.record(audit.VISITOR, "unsubscribed", str(recipient))
    return render(request, "alerts/unsubscribe.html", {"recipient": recipient}, status=200 if recipient else 404)
