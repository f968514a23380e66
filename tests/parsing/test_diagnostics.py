import json

import pytest

from tests.parsing.samples import run

WITH = '  with demo_thing.x,\n  on main.tf line 3, in resource "demo_thing" "x":\n'
PLACE = WITH + '   3: resource "demo_thing" "x" {\n'
ADVICE = "Please report this issue to the provider developers."
SOURCES = [
    ('resource "demo_thing" "x" {', False),
    ("  disk {", False),
    ('  password = "correct horse"', True),
    ('    "cost-centre" = 7', True),
]


@pytest.mark.parametrize(("source", "expected"), SOURCES)
def test_text_says_whether_an_error_points_at_an_argument(source, expected):
    [error] = run(f"\nError: too short\n\n{WITH}   3: {source}\n\n").errors

    assert error.at_argument is expected
    assert "horse" not in repr(error)


@pytest.mark.parametrize(("source", "expected"), SOURCES)
def test_a_stream_says_whether_an_error_points_at_an_argument(source, expected):
    diagnostic = {"severity": "error", "summary": "too short", "snippet": {"code": source}}
    event = {"@level": "error", "@message": "Error", "@module": "tofu.ui", "type": "diagnostic"}

    [error] = run(json.dumps(event | {"diagnostic": diagnostic})).errors

    assert error.at_argument is expected
    assert "horse" not in repr(error)


@pytest.mark.parametrize(
    "log",
    [
        f"\nError: Unable to Update\n\n{PLACE}\n{ADVICE}\n\nError: got 404\n",
        f"\nError: no credentials\n\nSee the manual about providing credentials.\n\nError: got 404\n\n\n{PLACE}",
    ],
)
def test_a_cause_under_advice_is_part_of_its_error(log):
    [error] = run(log).errors

    assert error.address == "demo_thing.x"
    assert "got 404" in error.summary + error.detail


def test_an_error_with_its_own_place_is_not_the_cause_of_the_one_before():
    errors = run(f"\nError: Unable to Update\n\n{PLACE}\n{ADVICE}\n\nError: got 404\n\n{PLACE}").errors

    assert [error.summary for error in errors] == ["Unable to Update", "got 404"]
