"""Marked values, their copies, and every place in the facts where a secret can stand."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import msgspec
import pytest

from ingest.diagnosis.reading import read_upload
from ingest.parsing.facts import Change, Diagnostic, Leaf, Parsed, Run
from ingest.parsing.redaction import DIGEST, redact
from tests.recordings import history, history_names, recorded

KEY = b"test key"
SECRET = 'Fern & "Öl" <4471>/\\z'


def redacted(*, log="", secrets=(), patterns=(), **run):
    parsed = Parsed([Run("plan", "changes", **run)], log, set(secrets))
    redact(parsed, KEY, patterns)
    return parsed


def masked_log(log, *secrets):
    return DIGEST.sub("§", redacted(log=log, secrets=secrets).log)


def redacted_leaves(*leaves, **options):
    return redacted(changes=[Change("a_b.c", "update", list(leaves))], **options).runs[0].changes[0].leaves


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda secret: json.dumps(secret)[1:-1],
        lambda secret: json.dumps(secret, ensure_ascii=False)[1:-1].replace("<", "\\u003c"),
        lambda secret: json.dumps(json.dumps(secret)[1:-1])[1:-1],
        quote,
        quote_plus,
        lambda secret: quote(secret, safe="").replace("%2F", "%2f"),
        html.escape,
    ],
)
def test_copy_has_the_digest_of_the_marked_value_however_it_is_spelt(spell):
    parsed = redacted(log=f"got {spell(SECRET)}.", outputs=[Leaf(("a",), after=SECRET, sensitive=True)])

    assert parsed.log == f"got {parsed.runs[0].outputs[0].after}."
    assert DIGEST.fullmatch(parsed.runs[0].outputs[0].after)


@pytest.mark.parametrize("before", ["", "a", "ab", "user:"])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_copy_in_base64_is_found_at_any_offset(before, encode):
    shown = masked_log(encode(f"{before}{SECRET}\n".encode()).decode(), SECRET)

    assert "§" in shown
    assert len(shown) < 16


@pytest.mark.parametrize("margin", ["", "│ ", "14:27:45.422 STDERR [db] tofu: │ "])
def test_copy_is_found_across_the_wrapped_lines_of_a_diagnostic(margin):
    log = f"{margin}The phrase an old\n{margin}grey owl was refused."

    assert masked_log(log, "an old grey owl") == f"{margin}The phrase §\n{margin}§ was refused."


def test_each_line_of_a_marked_document_is_a_secret():
    assert masked_log("  - first-line\n  + second-line\n}", "first-line\n  second-line\n}\n") == "  - §\n  + §\n}"


def test_long_secret_is_one_digest_even_where_another_is_its_start():
    long = "".join(f"{n:03x}-" for n in range(300))

    parsed = redacted(log=f"got {long}.", secrets=[long[:60]], outputs=[Leaf(("a",), after=long, sensitive=True)])

    assert parsed.log == f"got {parsed.runs[0].outputs[0].after}."


def test_password_in_a_marked_url_is_a_secret_by_itself():
    assert masked_log("tried fern4471", "postgres://app:fern4471@db/app") == "tried §"


def test_id_that_a_still_line_shortens_does_not_show_half_a_secret():
    secret = "fern-4471-" * 4
    whole = f"{'a' * 20}/{secret}/{'z' * 40}"
    log = f"a_b.c: Modifying... [id={whole}]\na_b.c: Still modifying... [id={whole[:39]}...{whole[-38:]}, 10s elapsed]"

    assert "fern" not in masked_log(log, secret)


@pytest.mark.parametrize("secret", ["1", "true", "10s", "create", "Plan", "added", "comp", "service"])
def test_trivial_marked_value_does_not_shred_the_log(secret):
    log = 'a_b.service: Creation complete after 10s\n+ create = true\nPlan: 1 added\n{"comp":1}'

    assert redacted(log=log, secrets=[secret], changes=[Change("a_b.service", "create")]).log == log


def test_plain_instance_key_stays_though_a_marked_value_equals_it():
    parsed = redacted(secrets=["production"], changes=[Change('a_b.c["production"]', "create")])

    assert parsed.runs[0].changes[0].address == 'a_b.c["production"]'


def test_short_marked_value_is_hidden_only_where_it_stands_alone():
    assert masked_log('"4471" 44712 otters, an otters2', "4471", "otters") == '"§" 44712 §, an otters2'


def test_marked_values_can_still_be_told_apart():
    same, other, shape, hidden = redacted_leaves(
        Leaf(("a",), "1", "1", sensitive=True),
        Leaf(("b",), "1", "1\n", sensitive=True),
        Leaf(("c",), {"x": 1, "y": [True]}, {"y": [True], "x": 1}, sensitive=True),
        Leaf(("d",), sensitive=True),
    )

    assert same.before == same.after == other.before != other.after
    assert shape.before == shape.after
    assert DIGEST.fullmatch(shape.after)
    assert (hidden.before, hidden.after) == (None, None)


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        (("password",), "x1", "§"),
        (("password",), "", ""),
        (("password",), 20240131, "§"),
        (("refresh_token",), 30, 30),
        (("tags", "Db Password"), "plum", "§"),
        (("secret_string", "pin"), "plum-Badger-7731", "§"),
        (("secret", 0, "secret_name"), "plum-Badger-7731", "plum-Badger-7731"),
        (("secrets", 0), "database", "database"),
        (("private_key",), "one\n  two\n", "§\n  §\n"),
        (("output",), {"user": "app", "auth": [{"token": "plum"}]}, {"user": "app", "auth": [{"token": "§"}]}),
        (("env",), [{"name": "API_KEY", "value": "plum"}], [{"name": "API_KEY", "value": "§"}]),
        (("env",), [{"name": "PORT", "value": "8080"}], [{"name": "PORT", "value": "8080"}]),
    ],
)
def test_name_decides_whether_a_value_is_hidden(path, value, expected):
    (leaf,) = redacted_leaves(Leaf(path, after=value))

    assert json.loads(DIGEST.sub("§", json.dumps(leaf.after))) == expected
    assert leaf.redacted == (value != expected)


def test_copy_of_a_named_value_is_hidden_too():
    _, copy = redacted_leaves(Leaf(("password",), after="plum-7731"), Leaf(("script",), after="login plum-7731 now"))

    assert DIGEST.sub("§", copy.after) == "login § now"


def test_rule_does_not_run_on_from_one_value_into_the_next():
    values = ["password = <<EOT", "-----BEGIN PRIVATE KEY-----", "token = [", "plain", '"quoted"']

    leaves = redacted_leaves(*(Leaf((f"a{n}",), after=value) for n, value in enumerate(values)), patterns=[r"(?s)<<.*"])

    assert [leaf.after for leaf in leaves[1:]] == values[1:]


def test_no_field_of_the_facts_keeps_a_secret():
    secret = "fern-4471"
    address = f'a_b.c["{secret}"]'

    def leaves():
        return [Leaf(("tags", secret), [{secret: secret}], secret, depth=2)]

    def changes():
        causes = {f"tags.{secret}": "ordering"}
        return [Change(address, "update", leaves(), previous_address=address, remote_id=secret, causes=causes)]

    def diagnostics():
        return [Diagnostic(secret, secret, address, file=secret, context=secret, trace=secret, response=secret)]

    parsed = redacted(
        log=secret,
        secrets=[secret],
        incomplete=secret,
        plan_incomplete=secret,
        changes=changes(),
        drift=changes(),
        outputs=leaves(),
        refreshed={address: secret},
        errors=diagnostics(),
        warnings=diagnostics(),
    )

    assert secret.encode() not in msgspec.json.encode(parsed)
    assert parsed.runs[0].changes[0].causes == {f'tags["{parsed.log}"]': "ordering"}


def test_cause_is_judged_before_the_value_is_hidden():
    plan = b"""
  # a_b.c will be updated in-place
  ~ resource "a_b" "c" {
      ~ token = "plum-7731" -> "PLUM-7731"
    }
"""

    (change,) = read_upload(plan, key=KEY).runs[0].changes

    assert (change.cause, change.leaves[0].redacted) == ("letter_case", True)


@pytest.mark.parametrize("name", [name for name in history_names() if history(name)["secrets"]])
def test_recorded_secrets_are_gone_and_redacting_again_changes_nothing(name):
    for upload in history(name)["runs"]:
        plan = recorded(name, upload["plan_json"]) if "plan_json" in upload else None
        parsed = read_upload(recorded(name, upload["log"]), plan, key=KEY)
        stored = msgspec.json.encode(parsed)

        redact(parsed, KEY)

        assert [secret for secret in history(name)["secrets"] if secret.encode() in stored] == []
        assert msgspec.json.encode(parsed) == stored
