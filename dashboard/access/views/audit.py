from django import forms
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from dashboard.access.models import AuditEntry
from dashboard.access.roles import Role, requires


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=200)


@requires(Role.ADMIN)
def index(request: HttpRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    words = form.cleaned_data["q"] if form.is_valid() else ""
    entries = AuditEntry.objects.order_by("-at", "-pk")
    for word in words.split():
        entries = entries.filter(Q(actor__icontains=word) | Q(action__icontains=word) | Q(detail__icontains=word))
    page = Paginator(entries, 50).get_page(request.GET.get("page"))
    return render(request, "access/audit.html", {"page": page, "words": words})
