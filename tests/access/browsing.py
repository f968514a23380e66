import re

from django.contrib.auth import get_user
from django.test import Client

from dashboard.access.models import AuditEntry

PASSWORD = "plum-orbit-lantern"
NEW_PASSWORD = "quartz-meadow-violin"


def try_password(name, password=PASSWORD, client=None, **request):
    return (client or Client()).post("/accounts/login/", {"username": name, "password": password}, **request)


def name_of(client):
    """Who the browser is signed in as; empty for nobody."""
    return get_user(client).get_username()


def link_in(text):
    return re.search(r"https?://[^/\s]+/accounts/(?:join|reset)/[\w/-]+", text)[0]


def trail():
    return list(AuditEntry.objects.order_by("pk").values_list("actor", "action", "detail"))
