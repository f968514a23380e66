from collections.abc import Iterable
from importlib import import_module
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

_django = get_wsgi_application()

# Imported now, so that gunicorn's processes share them and no request waits for them.
import_module(settings.ROOT_URLCONF)
import_module("dashboard.celery")


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Keeps no parameter of a content type but a form's boundary.

    Django would read the query in the body's charset, and fails on a bad one before any middleware can answer.
    """
    media_type, *parameters = environ.get("CONTENT_TYPE", "").split(";")
    boundary = [parameter for parameter in parameters if parameter.lstrip().lower().startswith("boundary=")]
    environ["CONTENT_TYPE"] = ";".join([media_type, *boundary])
    return _django(environ, start_response)
