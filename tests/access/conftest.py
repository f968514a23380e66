import pytest
from django.contrib.auth.models import User
from django.test import Client

from dashboard.access.roles import Role, set_role
from tests.access.browsing import PASSWORD


@pytest.fixture
def person(db):
    """Makes an account whose password is PASSWORD."""

    def make(name, role=Role.VIEWER):
        user = User(username=name, email=f"{name}@example.com")
        user.set_password(PASSWORD)
        set_role(user, role)
        user.save()
        return user

    return make


@pytest.fixture
def admin(person):
    """The browser of the only admin, whose name is root."""
    client = Client()
    client.force_login(person("root", Role.ADMIN))
    return client
