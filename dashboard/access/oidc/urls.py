from allauth.socialaccount.providers.openid_connect.views import callback
from django.conf import settings
from django.urls import path

from dashboard.access.oidc import views

urlpatterns = [
    path("start/", views.start, name="sso"),
    path("callback/", callback, {"provider_id": settings.OIDC_ISSUER}, name="openid_connect_callback"),
]
