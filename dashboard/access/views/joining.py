from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from dashboard.access import invitations
from dashboard.access.forms import JoinForm


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.find(secret)
    if invitation is None:
        return _spent(request)
    form = JoinForm(request.POST or None, initial={"email": invitation.email})
    form.fields["email"].disabled = bool(invitation.email)
    if not form.is_valid():
        page = render(request, "access/join.html", {"form": form, "invitation": invitation})
        # Or the link would reach a proxy's access log, as the referrer of the stylesheet.
        page["Referrer-Policy"] = "strict-origin"
        return page
    user = form.save(commit=False)
    if not invitations.accept(invitation, user):
        return _spent(request)
    login(request, user, settings.SESSION_BACKEND)
    return redirect(settings.LOGIN_REDIRECT_URL)


def _spent(request: HttpRequest) -> HttpResponse:
    return render(request, "access/link_spent.html", status=404)
