from django.urls import include, path

urlpatterns = [
    path("", include("dashboard.access.urls")),
    path("", include("dashboard.alerts.urls")),
    path("", include("dashboard.pages.urls")),
]
