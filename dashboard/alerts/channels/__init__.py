"""The ways in which a message leaves. Each either returns or raises one of `failures`."""

from cryptography.exceptions import InvalidTag

from dashboard.alerts.channels import chat, mail, webhook
from dashboard.alerts.channels.failures import PermanentFailure
from dashboard.alerts.messages import Message

SENDERS = {"email": mail.send, "slack": chat.send, "teams": chat.send, "webhook": webhook.send}


def send(message: Message) -> None:
    try:
        SENDERS[message.delivery.recipient.channel](message)
    except InvalidTag:
        raise PermanentFailure("The encryption key has changed since this target was added. Add it again.") from None
