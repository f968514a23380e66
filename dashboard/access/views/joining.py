from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from dashboard.access import invitations


class JoinForm(UserCreationForm):  # type: ignore[type-arg]
    email = forms.EmailField(max_length=254, help_text="For alerts that you subscribe to, and to reset your password.")

    class Meta:
        model = User
        fields = ("username", "email")


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.find(secret)
    if invitation is None:
        return _spent(request)
    form = JoinForm(request.POST or None, initial={"email": invitation.email})
    form.fields["email"].disabled = bool(invitation.email)
    if not form.is_valid():
        return render(request, "access/join.html", {"form": form, "invitation": invitation})
    user = form.save(commit=False)
    if not invitations.accept(invitation, user):
        return _spent(request)
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect(settings.LOGIN_REDIRECT_URL)


def _spent(request: HttpRequest) -> HttpResponse:
    return render(request, "access/link_spent.html", status=404)
