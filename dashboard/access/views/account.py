"""What people do for themselves: sign in, and change or reset their password."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, PasswordResetForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from dashboard.access import audit, mail, people
from dashboard.access.forms import SignInForm
from dashboard.access.models import AuditEntry
from dashboard.access.roles import Role, admins, requires, role_of, signed_in

ASKED_FOR_RESET = "asked for password reset"
RESET_MAIL_INTERVAL = timedelta(minutes=5)


class SignIn(LoginView):
    template_name = "access/login.html"
    form_class = SignInForm

    def get_context_data(self, **kwargs: object) -> dict[str, object]:
        return super().get_context_data(**kwargs, sso=bool(settings.OIDC_ISSUER), has_admin=admins().exists())


@requires(Role.VIEWER)
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = PasswordChangeForm(user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        audit.record(user.username, "changed password", "")
        messages.success(request, "Your password is changed, and your other sessions are signed out.")
        return redirect("account")
    context = {"form": form, "role": role_of(user), "sso": bool(settings.OIDC_ISSUER)}
    return render(request, "access/account.html", context)


@login_not_required
def ask_for_reset(request: HttpRequest) -> HttpResponse:
    form = PasswordResetForm(request.POST or None)
    if form.is_valid() and not settings.MAIL_TO_CONSOLE:
        for user in form.get_users(form.cleaned_data["email"]):
            _mail_reset_link(user)
    return render(request, "access/ask_for_reset.html", {"form": form})


def _mail_reset_link(user: User) -> None:
    # Anyone can ask, so nobody may fill a mailbox this way.
    recent = AuditEntry.objects.filter(at__gt=timezone.now() - RESET_MAIL_INTERVAL)
    if not recent.filter(action=ASKED_FOR_RESET, detail=user.username).exists():
        audit.record(audit.VISITOR, ASKED_FOR_RESET, user.username)
        subject = "Reset your Driftboard password"
        mail.send_link(user.email, subject, "access/reset.txt", name=user.username, link=people.reset_link(user))


class SetPassword(PasswordResetConfirmView):
    template_name = "access/set_password.html"
    success_url = settings.LOGIN_REDIRECT_URL
    post_reset_login = True
    post_reset_login_backend = settings.SESSION_BACKEND

    def form_valid(self, form: "SetPasswordForm[Any]") -> HttpResponse:
        audit.record(form.user.username, "reset password", "")
        return super().form_valid(form)
