from ingest import triage
from tests import logs


def counts(reply):
    return {name: count for name, count in reply["verdict"]["counts"].items() if count}


def test_a_perpetual_diff_is_new_once_and_known_after(upload):
    upload(logs.apply(), commit="c1")

    assert counts(upload(logs.plan(), commit="c1")) == {"new-perpetual": 1, "perpetual": 1}
    assert counts(upload(logs.plan(), commit="c2")) == {"perpetual": 1}


def test_a_pull_request_tells_its_own_changes_from_known_noise(upload, perpetual, api):
    perpetual()
    before = api("findings")

    verdict = upload(logs.plan(names=["web", "a", "b"]), commit="c2", pr="7")["verdict"]

    assert verdict["summary"] == "2 changes are yours; 1 is a known perpetual diff"
    assert api("findings") == before


def test_drift_is_counted(upload):
    upload(logs.CLEAN, commit="c1")

    assert counts(upload(logs.plan(), commit="c1")) == {"drift": 1}


def test_a_muted_finding_trips_no_gate(upload, perpetual):
    triage.mute(perpetual(), "admin")

    assert counts(upload(logs.plan(), commit="c1")) == {"muted": 1}


def test_a_cut_off_plan_is_not_complete(upload):
    verdict = upload(logs.plan().partition("Plan:")[0])["verdict"]

    assert not verdict["complete"]
    assert "incomplete" in verdict["summary"]


def test_log_text_stays_inside_code_spans_in_the_markdown(upload):
    markdown = upload(logs.failure("a `@team` | [x](https://example.com) failed"), exit_code=1)["verdict"]["markdown"]

    assert markdown.splitlines()[-1].endswith("| `a '@team' ¦ [x](https://example.com) failed` |")
