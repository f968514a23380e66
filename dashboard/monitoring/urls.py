from django.urls import path

from dashboard.monitoring import views

urlpatterns = [
    path("healthz", views.liveness),
    path("readyz", views.readiness),
    path("metrics", views.metrics),
]
