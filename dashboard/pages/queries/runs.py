"""Lists of runs and uploads, and the runs of one resource."""

from datetime import date

import django_filters as filters
from django.db.models import Exists, OuterRef, QuerySet

from dashboard.pages.queries.scope import within, workspaces_called
from dashboard.trends.counting import TROUBLE
from dashboard.trends.periods import end_of, start_of
from dashboard.trends.results import RESULT, RESULTS
from dashboard.trends.sums import Scope
from ingest.diagnosis.catalogue import CATEGORIES
from ingest.models import ProviderUse, Run, RunChange, Sighting, Upload, Workspace
from ingest.models.packing import index_key
from ingest.parsing.addresses import without_keys

Runs = QuerySet[Run]

NO_VERSION = "(not known)"
SHOWED = {
    "error": ("With an error", ["error"]),
    "perpetual": ("With a perpetual diff", ["perpetual"]),
    "trouble": ("With either", list(TROUBLE)),
}


def runs_in(scope: Scope = None) -> Runs:
    """Newest first, each with its `result`."""
    rows = Run.objects.select_related("workspace", "upload").defer("upload__payload", "workspace__providers")
    return within(rows.annotate(result=RESULT).order_by("-started_at", "-tiebreak"), scope)


def changes_to(workspace: Workspace, address: str) -> QuerySet[RunChange]:
    """What runs planned for a resource or did to it, newest first. An address without keys covers every instance."""
    resource = without_keys(address)
    rows = RunChange.objects.filter(resource_key=index_key(str(workspace.pk), resource))
    rows = rows.select_related("run__upload").defer("run__packed_facts", "run__upload__payload")
    return (rows if address == resource else rows.filter(address=address)).order_by(
        "-started_at", "-run__tiebreak", "pk"
    )


class RunFilter(filters.FilterSet):  # type: ignore[misc]
    workspace = filters.CharFilter(label="Workspace, or prefix*", method="in_workspace")
    result = filters.ChoiceFilter(
        label="Result", choices=[(k, r.label) for k, r in RESULTS.items()], empty_label="Any result", method="ending_in"
    )
    stage = filters.ChoiceFilter(
        label="Stage", choices=[(s, s.capitalize()) for s in ("init", "plan", "apply")], empty_label="Any stage"
    )
    since = filters.DateFilter(label="Since", method="from_day")
    day = filters.DateFilter(label="Day", method="on_day")
    provider = filters.CharFilter(label="Provider", method="using")
    version = filters.CharFilter(label="Version", method="using")
    showed = filters.ChoiceFilter(
        label="Findings",
        choices=[(key, label) for key, (label, _) in SHOWED.items()],
        empty_label="With or without findings",
        method="showing",
    )
    category = filters.ChoiceFilter(
        label="Category", choices=[(c.slug, c.title) for c in CATEGORIES.values()], method="showing"
    )
    finding = filters.NumberFilter(label="Finding", method="showing", min_value=1, max_value=2**62, decimal_places=0)

    def in_workspace(self, rows: Runs, name: str, text: str) -> Runs:
        return within(rows, workspaces_called(text))

    def ending_in(self, rows: Runs, name: str, result: str) -> Runs:
        return rows.filter(RESULTS[result].condition)

    def from_day(self, rows: Runs, name: str, day: date) -> Runs:
        return rows.filter(started_at__gte=start_of(day))

    def on_day(self, rows: Runs, name: str, day: date) -> Runs:
        return rows.filter(started_at__range=(start_of(day), end_of(day)))

    def using(self, rows: Runs, name: str, value: str) -> Runs:
        given = self._given("provider", "version")
        if given.get("version") == NO_VERSION:
            given["version"] = ""
        return rows.filter(Exists(ProviderUse.objects.filter(run=OuterRef("pk"), **given)))

    def showing(self, rows: Runs, name: str, value: object) -> Runs:
        """The provider, the kind and the category are those of one finding."""
        given = {f"finding__{field}": value for field, value in self._given("provider", "category").items()}
        given |= self._given("finding")
        if showed := self.form.cleaned_data.get("showed"):
            given["finding__kind__in"] = SHOWED[showed][1]
        return rows.filter(Exists(Sighting.objects.filter(run=OuterRef("pk"), **given)))

    def _given(self, *names: str) -> dict[str, object]:
        return {name: value for name in names if (value := self.form.cleaned_data.get(name))}


class UploadFilter(filters.FilterSet):  # type: ignore[misc]
    status = filters.ChoiceFilter(choices=Upload.Status.choices)
    workspace = filters.CharFilter("workspace_name", label="Workspace")
