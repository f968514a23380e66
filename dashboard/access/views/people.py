from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from dashboard.access import audit, invitations, mail, people
from dashboard.access.forms import InviteForm, PersonForm
from dashboard.access.models import Invitation
from dashboard.access.roles import Role, requires, role_of, signed_in


@requires(Role.ADMIN)
@never_cache
def index(request: HttpRequest) -> HttpResponse:
    form = InviteForm(request.POST or None)
    invited = None
    if form.is_valid():
        admin, email = signed_in(request), form.cleaned_data["email"]
        link = invitations.invite(email, Role(form.cleaned_data["role"]), admin)
        subject = "You are invited to Driftboard"
        mailed = mail.send_link(email, subject, "access/invitation.txt", name=admin.username, link=link)
        invited = {"email": email, "link": link, "mailed": mailed}
        form = InviteForm()
    context = {
        "form": form,
        "invited": invited,
        "invitations": invitations.usable().select_related("invited_by").order_by("email"),
        "people": [(user, role_of(user)) for user in User.objects.order_by("-is_active", "username")],
    }
    return render(request, "access/people.html", context)


@requires(Role.ADMIN)
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(User, pk=pk)
    initial = {"email": person.email, "role": role_of(person), "active": person.is_active}
    form = PersonForm(request.POST or None, initial=initial)
    if form.is_valid():
        wanted = form.cleaned_data
        role = Role(wanted["role"])
        try:
            people.change(pk, request.user.get_username(), email=wanted["email"], role=role, active=wanted["active"])
        except people.LastAdminError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"Saved {person}.")
            return redirect("account" if person == request.user else "people")
    return render(request, "access/person.html", {"person": person, "form": form})


@requires(Role.ADMIN)
@require_POST
@never_cache
def make_reset_link(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(User, pk=pk, is_active=True)
    audit.record(request.user.get_username(), "made password link", person.username)
    return render(request, "access/reset_link.html", {"person": person, "link": people.reset_link(person)})


@requires(Role.ADMIN)
@require_POST
def withdraw_invitation(request: HttpRequest, pk: int) -> HttpResponse:
    invitation = get_object_or_404(Invitation, pk=pk)
    audit.record(request.user.get_username(), "withdrew invitation", str(invitation))
    invitation.delete()
    messages.success(request, f"The link for {invitation.email} no longer works.")
    return redirect("people")
