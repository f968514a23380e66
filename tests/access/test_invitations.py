from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from dashboard.access import invitations
from dashboard.access.models import Invitation
from dashboard.access.roles import Role, role_of
from tests.access.browsing import PASSWORD, link_in, name_of, trail

pytestmark = pytest.mark.usefixtures("person")


def join(link, name="new", client=None, password=PASSWORD):
    form = {"username": name, "email": f"{name}@example.org", "password1": password, "password2": password}
    return (client or Client()).post(link, form)


def invite(admin, email="dev@example.com", role=Role.MEMBER):
    return admin.post("/settings/people/", {"email": email, "role": role.value}).text


def test_the_first_link_makes_an_admin_and_signs_them_in(client, settings):
    link = invitations.first_admin_link()
    assert link.startswith(settings.PUBLIC_URL)

    assert join(link, "root", client).url == "/"
    assert name_of(client) == "root"
    assert role_of(User.objects.get()) == Role.ADMIN
    assert invitations.first_admin_link() is None


def test_the_link_of_each_start_works_until_one_is_used():
    first, second = invitations.first_admin_link(), invitations.first_admin_link()

    assert join(first, "root").status_code == 302
    assert [join(link, "late").status_code for link in (first, second)] == [404, 404]


def test_the_first_link_dies_when_an_admin_is_made_another_way(person):
    link = invitations.first_admin_link()
    person("root", Role.ADMIN)

    assert join(link).status_code == 404


def test_an_invitation_gives_its_own_role_and_address_once(admin):
    link = link_in(invite(admin))

    assert [join(link, name).status_code for name in ("dev", "again")] == [302, 404]
    user = User.objects.get(username="dev")
    assert (user.email, role_of(user)) == ("dev@example.com", Role.MEMBER)
    assert trail() == [
        ("root", "invited", "dev@example.com as member"),
        ("dev", "joined", "as member, with dev@example.com"),
    ]


def test_two_requests_that_found_one_invitation_make_one_account(admin):
    secret = link_in(invite(admin)).split("/")[-2]
    found = [invitations.find(secret), invitations.find(secret)]

    assert [invitations.accept(each, User(username=f"dev{n}")) for n, each in enumerate(found)] == [True, False]


def test_the_link_is_neither_stored_nor_shown_again(admin):
    secret = link_in(invite(admin)).split("/")[-2]

    assert secret not in f"{list(Invitation.objects.values())} {trail()} {admin.get('/settings/people/').text}"


def test_the_link_is_not_passed_on_as_a_referrer(client):
    assert client.get(invitations.first_admin_link())["Referrer-Policy"] == "strict-origin"


def test_a_weak_password_is_refused_and_the_link_stays_good(admin):
    link = link_in(invite(admin))

    assert "too common" in join(link, password="password123").text
    assert join(link).status_code == 302


def test_an_invitation_expires(admin):
    link = link_in(invite(admin))

    with time_machine.travel(timezone.now() + timedelta(days=7, minutes=1)):
        assert "no longer works" in join(link).text


def test_inviting_again_or_withdrawing_ends_the_link(admin):
    first, second = link_in(invite(admin)), link_in(invite(admin, "DEV@example.com"))
    assert [Client().get(link).status_code for link in (first, second)] == [404, 200]

    admin.post(f"/settings/invitations/{Invitation.objects.get().pk}/withdraw/")
    assert join(second).status_code == 404


def test_an_invitation_ends_with_its_makers_authority(admin, person):
    link = link_in(invite(admin, role=Role.ADMIN))
    person("successor", Role.ADMIN)
    User.objects.filter(username="root").update(is_active=False)

    assert join(link).status_code == 404


def test_an_address_that_has_an_account_is_not_invited(admin):
    assert "already has this address" in invite(admin, "Root@example.com")


def test_the_link_is_mailed_as_well_as_shown(admin, settings, mailoutbox):
    settings.MAIL_TO_CONSOLE = False
    page = invite(admin)

    assert "was mailed to dev@example.com" in page
    assert [(mail.to, link_in(mail.body)) for mail in mailoutbox] == [(["dev@example.com"], link_in(page))]


def test_the_link_is_never_mailed_to_the_console(admin, settings, mailoutbox):
    settings.MAIL_TO_CONSOLE = True

    assert "No mail was sent" in invite(admin)
    assert mailoutbox == []


def test_the_admin_still_gets_the_link_when_the_mail_server_is_away(admin, smtp_server):
    assert "was mailed" in invite(admin)
    smtp_server.stop()
    page = invite(admin)

    assert "No mail was sent" in page
    assert join(link_in(page)).status_code == 302
