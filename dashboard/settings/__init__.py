"""Django's settings, driven by the environment. docs/settings.md lists every variable."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from csp.constants import NONE, SELF, UNSAFE_INLINE

from dashboard.settings import environment as env
from dashboard.settings.environment import setting
from dashboard.settings.keys import key
from ingest.parsing.limits import MIB, Limits

# A wheel carries templates and static files inside the package; a checkout has them at its top.
PACKAGE = Path(__file__).resolve().parent.parent
INSTALLED = (PACKAGE / "templates").is_dir()
ASSETS = PACKAGE if INSTALLED else PACKAGE.parent


def _data_folder(text: str) -> Path:
    folder = Path(text).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


DATA_DIR = setting(
    "DRIFTBOARD_DATA_DIR", _data_folder, "~/.local/share/driftboard" if INSTALLED else str(ASSETS / ".driftboard")
)

# Keys

SECRET_KEY = key("DRIFTBOARD_SECRET_KEY", DATA_DIR / "keys" / "secret")
REDACTION_KEY = key("DRIFTBOARD_REDACTION_KEY", DATA_DIR / "keys" / "redaction").encode()
ENCRYPTION_KEY = key("DRIFTBOARD_ENCRYPTION_KEY", DATA_DIR / "keys" / "encryption").encode()

# Uploads

LIMITS = Limits(
    max_bytes=setting("DRIFTBOARD_MAX_UPLOAD_MIB", env.positive, "128") * MIB,
    max_depth=setting("DRIFTBOARD_MAX_NESTING", env.positive, "200"),
)
UPLOADS_PER_MINUTE = setting("DRIFTBOARD_UPLOADS_PER_MINUTE", env.positive, "600")
LARGE_UPLOADS_AT_ONCE = setting("DRIFTBOARD_LARGE_UPLOADS_AT_ONCE", env.positive, "1")
REDACT_PATTERNS = setting("DRIFTBOARD_REDACT_PATTERNS", env.redaction_patterns)
LOG_RETENTION_DAYS = setting("DRIFTBOARD_LOG_RETENTION_DAYS", env.positive, "90")

# Address

PUBLIC_URL = setting("DRIFTBOARD_PUBLIC_URL", env.public_url, "http://localhost:8000")
_host = urlsplit(PUBLIC_URL).hostname or ""
ALLOWED_HOSTS = [
    f"[{_host}]" if ":" in _host else _host,
    "localhost",
    "127.0.0.1",
    "[::1]",
    *setting("DRIFTBOARD_EXTRA_HOSTS", env.comma_separated),
]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

# Database and broker

WEB_PROCESSES = setting("DRIFTBOARD_WEB_PROCESSES", env.positive, "2")
WEB_THREADS = 16

_postgres: dict[str, Any] = setting("DATABASE_URL", env.database)
if _postgres:
    _postgres["OPTIONS"] = {"connect_timeout": 5, **_postgres.get("OPTIONS", {})}
    _postgres |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DATABASES = {
    "default": _postgres
    or {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "driftboard.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # Without IMMEDIATE, a transaction that reads and then writes fails at once when another is writing.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # secure_delete overwrites what a purge removes.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = setting("REDIS_URL", env.url_with("redis", "rediss"))

# Alerts

_mail = setting("EMAIL_URL", env.mail_server, "consolemail://")
EMAIL_BACKEND = _mail["EMAIL_BACKEND"]
EMAIL_HOST = _mail["EMAIL_HOST"] or "localhost"
EMAIL_USE_TLS = _mail.get("EMAIL_USE_TLS", False)
EMAIL_USE_SSL = _mail.get("EMAIL_USE_SSL", False)
EMAIL_PORT = _mail["EMAIL_PORT"] or (465 if EMAIL_USE_SSL else 587 if EMAIL_USE_TLS else 25)
EMAIL_HOST_USER = _mail["EMAIL_HOST_USER"] or ""
EMAIL_HOST_PASSWORD = _mail["EMAIL_HOST_PASSWORD"] or ""
EMAIL_TIMEOUT = 15
MAIL_TO_CONSOLE = EMAIL_BACKEND == "django.core.mail.backends.console.EmailBackend"
DEFAULT_FROM_EMAIL = setting("DRIFTBOARD_MAIL_FROM", str, f"Driftboard <driftboard@{_host}>")
ALERT_TO = setting("DRIFTBOARD_ALERT_TO", env.email_addresses)
ALERTS_PER_HOUR = setting("DRIFTBOARD_ALERTS_PER_HOUR", env.positive, "10")
ALLOW_PRIVATE_TARGETS = setting("DRIFTBOARD_ALLOW_PRIVATE_TARGETS", env.boolean, "false")

# Django

DEBUG = False
ROOT_URLCONF = "dashboard.urls"
TIME_ZONE = "UTC"
USE_I18N = False
LOGIN_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_filters",
    "ingest",
    "dashboard.access",
    "dashboard.alerts",
    "dashboard.pages",
    "dashboard.trends",
]

MIDDLEWARE = [
    "dashboard.monitoring.middleware.answer_probes",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "ingest.api.middleware.answer_in_json",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "dashboard.access.roles.context",
                "dashboard.pages.context.installation",
            ]
        },
    }
]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        # Plotly positions its elements with inline styles, and saves a chart through a blob.
        "style-src": [SELF, UNSAFE_INLINE],
        "img-src": [SELF, "data:", "blob:"],
        "connect-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

_plotly = find_spec("plotly")
assert _plotly
assert _plotly.origin
STATIC_URL = "/static/"
STATIC_ROOT = DATA_DIR / "static"
STATICFILES_DIRS = [ASSETS / "static", ("plotly", Path(_plotly.origin).parent / "package_data")]
STORAGES = {"staticfiles": {"BACKEND": "whitenoise.storage.CompressedManifestStaticFilesStorage"}}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "text"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "WARNING"}},
}
