"""Settings are read once, at start-up, so these tests load them afresh."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

from dashboard.settings.environment import DEFAULTS, misspellings
from tests.installation import DRIFTBOARD

ROOT = Path(__file__).parent.parent
OIDC = {
    "DRIFTBOARD_OIDC_ISSUER": "https://login.example.com",
    "DRIFTBOARD_OIDC_CLIENT_ID": "driftboard",
    "DRIFTBOARD_OIDC_CLIENT_SECRET": "client-secret",
}


@pytest.fixture
def load(monkeypatch, tmp_path):
    def load(**variables):
        for name, value in {"DRIFTBOARD_DATA_DIR": tmp_path, **variables}.items():
            monkeypatch.setenv(name, str(value))
        return runpy.run_path(str(ROOT / "dashboard/settings/__init__.py"))

    return load


@pytest.fixture
def run(tmp_path):
    def run(*command, **variables):
        env = os.environ | {"DRIFTBOARD_DATA_DIR": str(tmp_path), **variables}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    return run


def test_the_manual_lists_every_setting_with_its_default(load):
    load()
    listed = dict(re.findall(r"^\| `([A-Z_]+)` \|(.*?)\|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE))
    worked_out = {"DRIFTBOARD_DATA_DIR", "DRIFTBOARD_MAIL_FROM", "DRIFTBOARD_PROXY_COUNT"}

    assert listed.keys() == DEFAULTS.keys()
    for name in DEFAULTS.keys() - worked_out:
        assert listed[name].strip(" `") == ("Generated" if name.endswith("_KEY") else DEFAULTS[name]), name


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://user:hunter2@db/driftboard"),
        ("DATABASE_URL", "postgres://user:hunter2/x@db/driftboard"),
        ("DATABASE_URL", "postgres://user:hunter2@db"),
        ("DRIFTBOARD_ALERT_TO", "ops@example.com; dev@example.com"),
        ("DRIFTBOARD_ALLOW_PRIVATE_TARGETS", "ture"),
        ("DRIFTBOARD_EXTRA_HOSTS", "https://driftboard.example.com"),
        ("DRIFTBOARD_EXTRA_HOSTS", "web:8000"),
        ("DRIFTBOARD_LOG_FORMAT", "xml"),
        ("DRIFTBOARD_LOG_RETENTION_DAYS", "999999"),
        ("DRIFTBOARD_MAIL_FROM", "Driftboard"),
        ("DRIFTBOARD_MAX_UPLOAD_MIB", "128M"),
        ("DRIFTBOARD_OIDC_CLIENT_ID", ""),
        ("DRIFTBOARD_OIDC_DOMAINS", "@example.com"),
        ("DRIFTBOARD_OIDC_ISSUER", "http://login.example.com"),
        ("DRIFTBOARD_OIDC_ROLE", "admin"),
        ("DRIFTBOARD_PROXY_COUNT", "-1"),
        ("DRIFTBOARD_PUBLIC_URL", "driftboard.example.com"),
        ("DRIFTBOARD_PUBLIC_URL", "https://example.com/driftboard"),
        ("DRIFTBOARD_PUBLIC_URL", "http://drift_board:8000"),
        ("DRIFTBOARD_REDACT_PATTERNS", "key=("),
        ("DRIFTBOARD_SECRET_KEY", "hunter2"),
        ("DRIFTBOARD_WEB_PROCESSES", "0"),
        ("EMAIL_URL", "smtp://user:hunter2@mail:port"),
        ("REDIS_URL", "redis:6379"),
    ],
)
def test_a_bad_value_is_refused_by_name_and_no_password_is_quoted(load, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"^{name}: ") as refusal:
        load(**OIDC | {name: value})

    assert "hunter2" not in str(refusal.value)


def test_a_bad_value_stops_a_command_with_one_line(run):
    done = run(DRIFTBOARD, "token", "list", DRIFTBOARD_MAX_NESTING="deep")

    assert done.returncode == 1
    assert done.stderr == "Error: DRIFTBOARD_MAX_NESTING: write a whole number above 0, not 'deep'\n"


def test_a_value_may_come_from_a_file_as_an_editor_saves_it(load, tmp_path):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbf$" + b"k" * 40 + b"\r\n")

    assert load(DRIFTBOARD_SECRET_KEY_FILE=tmp_path / "key")["SECRET_KEY"] == "$" + "k" * 40


def test_keys_are_made_once_differ_and_are_private(load, tmp_path):
    names = ["SECRET_KEY", "REDACTION_KEY", "ENCRYPTION_KEY"]
    first, second = load(), load()

    assert [first[name] for name in names] == [second[name] for name in names]
    assert len({file.read_text() for file in tmp_path.glob("keys/*")}) == 3
    assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("keys/*")} == {0o600}


def test_the_public_address_is_spelled_as_a_browser_spells_its_origin(load):
    loaded = load(DRIFTBOARD_PUBLIC_URL="https://Driftboard.Example.com:443/")

    assert loaded["CSRF_TRUSTED_ORIGINS"] == ["https://driftboard.example.com"]


def test_only_the_web_process_pools_connections(load):
    assert "pool" not in load(DATABASE_URL="postgres://db/driftboard")["DATABASES"]["default"]["OPTIONS"]
    assert load(DRIFTBOARD_PROCESS="web")["DATABASES"]["default"]["OPTIONS"]["pool"]["max_size"] == 16


def test_only_near_misses_count_as_misspellings(monkeypatch):
    client = re.findall(r"DRIFTBOARD_\w+", "".join(file.read_text() for file in ROOT.glob("ingest/client/*.py")))
    kubernetes = ["DRIFTBOARD_PORT", "DRIFTBOARD_SERVICE_HOST", "DRIFTBOARD_WEB_PORT", "DRIFTBOARD_REDIS_PORT"]
    misspelt = {"DRIFTBOARD_ALERTS_TO": "DRIFTBOARD_ALERT_TO", "DRIFTBOARD_DATABASE_URL_FILE": "DATABASE_URL"}
    for name in [*client, *kubernetes, *misspelt, "DRIFTBOARD_PROCESS", "DRIFTBOARD_SECRET_KEY_FILE"]:
        monkeypatch.setenv(name, "x")

    assert misspellings() == misspelt


@pytest.mark.parametrize("more", [{}, OIDC], ids=["passwords", "single sign-on"])
def test_the_deployment_check_is_clean_with_an_https_address(run, more):
    check = [DRIFTBOARD, "manage", "check", "--deploy", "--fail-level=WARNING"]
    done = run(*check, DRIFTBOARD_PUBLIC_URL="https://driftboard.example.com", **more)

    assert (done.returncode, done.stderr) == (0, "")


def test_behind_tls_pages_are_sent_to_https_and_the_api_is_not(load, settings, client, db):
    for name, value in load(DRIFTBOARD_PUBLIC_URL="https://driftboard.example.com").items():
        if name.startswith("SECURE_") or name.endswith("_SECURE"):
            setattr(settings, name, value)

    assert client.get("/accounts/login/").url == "https://driftboard.example.com/accounts/login/"
    assert client.post("/api/v1/uploads").status_code == 401
    forwarded = client.get("/accounts/login/", headers={"X-Forwarded-Proto": "https"})
    assert forwarded.cookies["csrftoken"]["secure"]
    assert "max-age" in forwarded["Strict-Transport-Security"]


def test_the_product_runs_without_the_oidc_extra_and_warns_of_a_misspelling(run):
    without_extra = "import sys; sys.modules['allauth'] = None; from dashboard.cli import main; main()"
    done = run(sys.executable, "-c", without_extra, "manage", "check", DRIFTBOARD_PUBLIC_URI="x")

    assert done.returncode == 0, done.stderr
    assert "DRIFTBOARD_PUBLIC_URI is not a setting and is ignored. Did you mean DRIFTBOARD_PUBLIC_URL?" in done.stderr


def test_single_sign_on_without_the_extra_says_what_to_install(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "allauth", None)

    with pytest.raises(ImproperlyConfigured, match="oidc extra"):
        load(**OIDC)


def test_only_its_owner_may_read_the_database(load):
    assert load()["DATABASES"]["default"]["NAME"].stat().st_mode & 0o077 == 0
