"""Changes to other people's accounts."""

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from dashboard.access import audit
from dashboard.access.roles import Role, admins, role_of, set_role


class LastAdminError(Exception):
    pass


@transaction.atomic
def change(person_id: int, actor: str, *, email: str, role: Role, active: bool) -> None:
    # Locked, so that two admins cannot each demote the other at once.
    admin_ids = [admin.pk for admin in admins().select_for_update().order_by("pk")]
    if admin_ids == [person_id] and not (active and role == Role.ADMIN):
        raise LastAdminError("This is the only admin. Make someone else an admin first.")
    person = User.objects.get(pk=person_id)
    if email != person.email:
        audit.record(actor, "changed email", f"{person}: {person.email or 'none'} to {email or 'none'}")
    if role != role_of(person):
        audit.record(actor, "changed role", f"{person}: {role_of(person).name.lower()} to {role.name.lower()}")
    if active != person.is_active:
        audit.record(actor, "reactivated" if active else "deactivated", person.username)
    person.email, person.is_active = email, active
    set_role(person, role)
    person.save(update_fields=["email", "is_active", "is_staff", "is_superuser"])


def reset_link(person: User) -> str:
    """Sets a new password, once. It begins with the configured address, never with a request's Host header."""
    parts = [urlsafe_base64_encode(str(person.pk).encode()), default_token_generator.make_token(person)]
    return f"{settings.PUBLIC_URL}{reverse('password_reset_confirm', args=parts)}"
