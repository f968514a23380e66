"""The ways in which a message leaves. Each either returns or raises one of `failures`."""

from dashboard.alerts.channels import chat, mail, webhook
from dashboard.alerts.messages import Message
from dashboard.alerts.models import Recipient


def send(message: Message) -> None:
    match message.delivery.recipient.channel:
        case Recipient.Channel.EMAIL:
            mail.send(message)
        case Recipient.Channel.WEBHOOK:
            webhook.send(message)
        case _:
            chat.send(message)
