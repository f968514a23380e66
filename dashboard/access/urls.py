from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from dashboard.access.views import joining

urlpatterns = [
    path("accounts/login/", LoginView.as_view(template_name="access/login.html"), name="login"),
    path("accounts/logout/", login_not_required(LogoutView.as_view(next_page="login")), name="logout"),
    path("accounts/join/<slug:secret>/", joining.join, name="join"),
]
