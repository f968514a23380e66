"""The yardstick for accepting uploads: Django with no middleware, and one view that inserts the request's bytes."""

import os

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import models
from django.http import JsonResponse
from django.urls import path

from dashboard.settings.databases import postgres

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["*"],
    DATABASES={"default": postgres(os.environ["DATABASE_URL"], pool_size=16)},
)
django.setup()


class Body(models.Model):
    content = models.BinaryField()

    class Meta:
        app_label = "bare"

    def __str__(self):
        return str(self.pk)


def insert(request):
    return JsonResponse({"id": Body.objects.create(content=request.body).pk}, status=202)


urlpatterns = [path("api/v1/uploads", insert)]
application = get_wsgi_application()
