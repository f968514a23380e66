from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from tests.access.browsing import PASSWORD, name_of, try_password


@pytest.fixture(autouse=True)
def people(person):
    person("ops")
    person("dev")


def guess(name, times=5, **request):
    return [try_password(name, "wrong", **request).status_code for _ in range(times)]


def test_signing_in_leads_back_to_the_page_that_was_asked_for(client):
    form = client.get("/settings/account/").url

    assert client.post(form, {"username": "ops", "password": PASSWORD}).url == "/settings/account/"
    assert name_of(client) == "ops"


def test_signing_in_never_leads_to_another_site(client):
    reply = client.post("/accounts/login/?next=//example.org/", {"username": "ops", "password": PASSWORD})

    assert reply.url == "/"


def test_only_a_post_signs_out(client):
    try_password("ops", client=client)

    client.get("/accounts/logout/")
    assert name_of(client) == "ops"
    client.post("/accounts/logout/")
    assert name_of(client) == ""


def test_five_wrong_passwords_shut_out_even_the_right_one():
    assert guess("ops") == [200, 200, 200, 200, 429]

    client = Client()
    reply = try_password("ops", client=client)
    assert (reply.status_code, reply["Retry-After"], name_of(client)) == (429, "900", "")
    assert "for 15 minutes" in reply.text


def test_a_lock_out_ends_by_itself_however_often_it_is_tried():
    guess("ops")
    with time_machine.travel(timezone.now() + timedelta(minutes=14)):
        assert guess("ops", times=1) == [429]
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert try_password("ops").status_code == 302


def test_a_lock_out_spares_colleagues_and_other_addresses():
    guess("ops")

    assert try_password("dev").status_code == 302
    assert try_password("ops", REMOTE_ADDR="192.0.2.7").status_code == 302


def test_a_right_password_forgives_earlier_slips():
    guess("ops", times=4)
    try_password("ops")

    assert guess("ops", times=4) == [200] * 4


def test_spaces_around_a_name_earn_no_more_attempts():
    guess("ops")

    assert try_password(" ops ").status_code == 429


def test_behind_a_proxy_the_address_that_it_saw_counts(settings):
    settings.PROXY_COUNT = 1
    guess("ops", HTTP_X_FORWARDED_FOR="192.0.2.1")

    assert try_password("ops", HTTP_X_FORWARDED_FOR="198.51.100.9, 192.0.2.1").status_code == 429
    assert try_password("ops", HTTP_X_FORWARDED_FOR="192.0.2.2").status_code == 302


def test_without_a_proxy_the_forwarded_address_is_ignored():
    guess("ops")

    assert try_password("ops", HTTP_X_FORWARDED_FOR="192.0.2.2").status_code == 429


@pytest.mark.parametrize("forwarded", ["", "unknown", "fe80::1%eth0", "192.0.2.1:4000"])
def test_an_odd_forwarded_address_is_throttled_all_the_same(settings, forwarded):
    settings.PROXY_COUNT = 1

    assert guess("ops", HTTP_X_FORWARDED_FOR=forwarded)[-1] == 429


@pytest.mark.parametrize("name", ["x" * 300, "a\0b"], ids=["long", "nul"])
def test_an_impossible_name_gets_the_form_back(name):
    assert "errorlist" in try_password(name).text
