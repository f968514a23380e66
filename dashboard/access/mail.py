"""Mail that carries a one-time link. It bypasses the outbox, where the link would rest in clear."""

import logging

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

logger = logging.getLogger(__name__)


def send_link(address: str, subject: str, template: str, **context: object) -> bool:
    """Whether a mail server took it. Without one nothing is sent, as the console is no place for such a link."""
    if settings.MAIL_TO_CONSOLE:
        return False
    try:
        send_mail(subject, render_to_string(template, context), None, [address])
    except OSError:
        logger.exception("Mail could not be sent; `driftboard doctor` says why.")
        return False
    return True
