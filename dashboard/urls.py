from django.urls import include, path

urlpatterns = [
    path("", include("dashboard.api.urls")),
    path("", include("dashboard.monitoring.urls")),
    path("", include("dashboard.client_download")),
    path("", include("dashboard.access.urls")),
    path("", include("dashboard.alerts.urls")),
    path("", include("dashboard.removal")),
    path("", include("dashboard.pages.urls")),
]
