from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

application = get_wsgi_application()

# Imported now, so that gunicorn's processes share them and no request waits for them.
import_module(settings.ROOT_URLCONF)
import_module("dashboard.celery")
