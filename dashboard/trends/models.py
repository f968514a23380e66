"""Daily rollups. Every figure is a count under a metric, a provider, a key and a day, so any two can be added."""

from datetime import date

from django.db import models

from ingest.models import Workspace

# The day of a count that describes the present rather than a day's events.
STANDING = date.max
MAX_KEY = 200


class Metric(models.TextChoices):
    """What is counted and, after "by", what the key holds."""

    RUNS = "runs", "Runs by result"
    OPEN_CHANGE = "open_change", "Findings opened less findings closed, by kind"
    RESOLVED = "resolved", "Resolved findings by how long they stood"

    PROVIDER_RUNS = "provider_runs", "Runs that used the provider"
    TROUBLED = "troubled", "Runs with an error or a perpetual diff of the provider"
    ERRORS = "errors", "Runs with an error of the provider, by category"
    PERPETUAL = "perpetual", "Runs with a perpetual diff of the provider"
    VERSION_RUNS = "version_runs", "Runs by version"
    VERSION_ERRORS = "version_errors", "Runs with an error, by version"
    VERSION_PERPETUAL = "version_perpetual", "Runs with a perpetual diff, by version"
    UPGRADES = "upgrades", "Workspaces that changed version, by the new one"

    OPEN = "open", "Standing: open findings by kind"
    VERSION_WORKSPACES = "version_workspaces", "Standing: workspaces by version"
    TYPE_OPEN = "type_open", "Standing: open findings by resource type"
    TYPE_SEEN = "type_seen", "Standing: sightings of errors and perpetual diffs, by resource type"
    PATTERN_OPEN = "pattern_open", "Standing: workspaces where it is open, by pattern"
    PATTERN_WORKSPACES = "pattern_workspaces", "Standing: workspaces that ever had it, by pattern"


class Count(models.Model):
    metric = models.CharField(max_length=20)
    provider = models.CharField(max_length=200, blank=True)
    key = models.CharField(max_length=MAX_KEY, blank=True)
    day = models.DateField()
    value = models.BigIntegerField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.metric} {self.provider} {self.key} on {self.day}: {self.value}"


class Tally(Count):
    """One workspace's share."""

    # A deleted workspace leaves its tallies behind until the next rebuild has taken them out of the totals.
    workspace = models.ForeignKey(Workspace, models.SET_NULL, null=True, related_name="tallies", db_index=False)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["workspace", "metric", "day", "provider", "key"], name="one_tally"),
        )
        indexes = (models.Index(fields=["workspace"], condition=models.Q(metric="open"), name="tally_open"),)


class Total(Count):
    """The sum of all workspaces' tallies."""

    class Meta:
        constraints = (models.UniqueConstraint(fields=["metric", "day", "provider", "key"], name="one_total"),)
        indexes = (models.Index(fields=["provider", "metric", "day"], name="total_by_provider"),)
