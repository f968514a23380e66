"""The link at the foot of every email. It needs no account, and is good for as long as the secret key is."""

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from dashboard.alerts.models import Recipient

SALT = "alerts.unsubscribe"


def unsubscribe_url(recipient: Recipient) -> str:
    return settings.PUBLIC_URL + reverse("unsubscribe", args=[Signer(salt=SALT, sep=".").sign(str(recipient.pk))])


def recipient_of(token: str) -> Recipient | None:
    try:
        return Recipient.objects.filter(pk=Signer(salt=SALT, sep=".").unsign(token)).first()
    except BadSignature:
        return None


def unsubscribe(recipient: Recipient) -> int:
    """Stop all mail to the address, be it a team's, a person's or both. Returns how many recipients that stopped."""
    same = Q(pk=recipient.pk)
    if address := recipient.address:
        same |= Q(name=address.lower(), channel=Recipient.Channel.EMAIL) | Q(user__email__iexact=address)
    return Recipient.objects.filter(same, unsubscribed_at=None).update(unsubscribed_at=timezone.now())
