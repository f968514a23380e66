import logging

from allauth.socialaccount.adapter import get_adapter
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

logger = logging.getLogger(__name__)


@login_not_required
@require_POST
def start(request: HttpRequest) -> HttpResponse:
    wanted = request.POST.get("next", "")
    next_url = wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None) else None
    process = "connect" if "connect" in request.POST else "login"
    try:
        address = get_adapter().get_provider(request, settings.OIDC_ISSUER).redirect(request, process, next_url).url
    except (OSError, KeyError):
        logger.exception("DRIFTBOARD_OIDC_ISSUER did not answer with an OpenID configuration.")
        return refuse(request, "The sign-on provider cannot be reached. Try again, or tell an admin.", status=502)
    # Browsers hold every redirect after a form to the CSP's form-action, and a provider may pass through any host.
    response = render(request, "access/sso_leaving.html", {"address": address})
    response["Refresh"] = f"0; url={address}"
    return response


def refuse(request: HttpRequest, reason: str, status: int = 403) -> HttpResponse:
    return render(request, "access/sso_refused.html", {"reason": reason}, status=status)
