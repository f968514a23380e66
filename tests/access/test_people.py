import pytest
from django.contrib.auth.models import User

from dashboard.access.roles import Role, role_of
from tests.access.browsing import name_of, trail, try_password


def save(admin, name, role, active=True, email=None):
    user = User.objects.get(username=name)
    form = {"email": email or user.email, "role": role.value, "active": active}
    return admin.post(f"/settings/people/{user.pk}/", form)


def test_a_new_role_holds_at_once_and_is_on_record(admin, person, client):
    client.force_login(person("dev", Role.ADMIN))
    assert client.get("/settings/people/").status_code == 200

    save(admin, "dev", Role.VIEWER)

    assert client.get("/settings/people/").status_code == 403
    assert trail() == [("root", "changed role", "dev: admin to viewer")]


def test_a_deactivated_person_is_signed_out_and_stays_out(admin, person, client):
    client.force_login(person("dev"))

    save(admin, "dev", Role.VIEWER, active=False)

    assert name_of(client) == ""
    assert try_password("dev").status_code == 200
    assert "Deactivated" in admin.get("/settings/people/").text


@pytest.mark.parametrize(("role", "active"), [(Role.MEMBER, True), (Role.ADMIN, False)])
def test_the_last_admin_stays(admin, person, role, active):
    person("former", Role.ADMIN)
    save(admin, "former", Role.ADMIN, active=False)

    assert "only admin" in save(admin, "root", role, active).text
    assert admin.get("/settings/people/").status_code == 200


def test_an_admin_may_step_down_once_there_is_another(admin, person):
    person("successor", Role.ADMIN)

    assert admin.get(save(admin, "root", Role.MEMBER).url).status_code == 200
    assert role_of(User.objects.get(username="root")) == Role.MEMBER


def test_two_accounts_cannot_be_given_one_address(admin, person):
    person("dev")

    assert "already has this address" in save(admin, "dev", Role.VIEWER, email="ROOT@example.com").text
    assert save(admin, "dev", Role.VIEWER, email="dev@example.org").status_code == 302
    assert trail() == [("root", "changed email", "dev: dev@example.com to dev@example.org")]
