from dashboard.alerts.gathering import gather_alerts
from dashboard.alerts.outbox import deliver_due
from dashboard.alerts.routing import route_notices


def send_due() -> None:
    """Take up new notices and send what is due. Any number may run at once, and each may be killed at any moment."""
    route_notices()
    gather_alerts()
    deliver_due()
