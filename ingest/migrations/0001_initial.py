import logging
import uuid

import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.conf import settings
from django.db import DatabaseError, migrations, models, transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def index_search(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """A database's owner may create pg_trgm, where the server has it. Without it a search reads every finding."""
    if editor.connection.vendor != "postgresql":
        return
    try:
        with transaction.atomic(editor.connection.alias):
            editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            editor.execute(
                "CREATE INDEX finding_search ON ingest_finding "
                "USING gin (search_text gin_trgm_ops, flag_names gin_trgm_ops)"
            )
    except DatabaseError:
        logging.getLogger(__name__).warning("pg_trgm cannot be created, so findings will be searched without an index.")


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("started_at", models.DateTimeField(db_index=True)),
                ("finished_at", models.DateTimeField()),
                ("tiebreak", models.CharField(max_length=40)),
                ("revision", models.CharField(blank=True, max_length=200)),
                ("stage", models.CharField(max_length=10)),
                ("outcome", models.CharField(max_length=20)),
                ("complete", models.BooleanField()),
                ("change_count", models.PositiveIntegerField()),
                ("error_count", models.PositiveIntegerField()),
                ("packed_facts", models.BinaryField()),
                ("facts_format", models.PositiveSmallIntegerField(default=1)),
                ("fingerprint_version", models.PositiveSmallIntegerField()),
            ],
            options={
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=32)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("perpetual", "Perpetual diff"),
                            ("drift", "Drift"),
                            ("unapplied", "Unapplied"),
                            ("error", "Error"),
                            ("silent", "Silent"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("open", "Open"), ("resolved", "Resolved"), ("withdrawn", "Withdrawn")], max_length=20
                    ),
                ),
                ("confirmed", models.BooleanField(default=True)),
                ("muted", models.BooleanField(default=False)),
                ("title", models.TextField()),
                ("reason", models.TextField()),
                ("address", models.TextField(blank=True)),
                ("addresses", models.JSONField(default=list)),
                ("attribute", models.TextField(blank=True)),
                ("resource_type", models.TextField(blank=True)),
                ("provider", models.CharField(blank=True, max_length=200)),
                ("cause", models.CharField(blank=True, max_length=30)),
                ("category", models.CharField(blank=True, max_length=30)),
                ("flag_names", models.TextField(blank=True)),
                ("search_text", models.TextField(blank=True)),
                ("pattern", models.CharField(blank=True, max_length=64)),
                ("move_key", models.CharField(blank=True, max_length=32)),
                ("first_seen", models.DateTimeField()),
                ("last_seen", models.DateTimeField()),
                ("opened_at", models.DateTimeField()),
                ("resolved_at", models.DateTimeField(null=True)),
                ("times_seen", models.PositiveIntegerField(default=1)),
                ("record_json", models.TextField(blank=True)),
                (
                    "rival",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="ingest.finding"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("received_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("workspace_name", models.CharField(max_length=200)),
                ("commit", models.CharField(blank=True, max_length=200)),
                ("revision", models.CharField(blank=True, max_length=200)),
                ("unit_revisions", models.JSONField(default=dict)),
                ("branch", models.CharField(blank=True, max_length=255)),
                ("pr", models.CharField(blank=True, max_length=50)),
                ("job_url", models.TextField(blank=True)),
                ("started_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                ("exit_code", models.BigIntegerField(null=True)),
                ("alert", models.BooleanField(default=True)),
                ("tracked", models.BooleanField(default=True)),
                ("labels", models.JSONField(default=list)),
                ("interval", models.DurationField(null=True)),
                ("payload", models.BinaryField(null=True)),
                ("size", models.BigIntegerField()),
                ("digest", models.CharField(max_length=32)),
                ("retry_key", models.UUIDField(unique=True)),
                ("idempotency_key", models.UUIDField(null=True, unique=True)),
                (
                    "status",
                    models.CharField(
                        choices=[("queued", "Queued"), ("processed", "Processed"), ("failed", "Failed")],
                        default="queued",
                        max_length=20,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("leased_until", models.DateTimeField(null=True)),
                ("parsed_at", models.DateTimeField(null=True)),
                ("done_at", models.DateTimeField(null=True)),
            ],
            options={
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="MuteRule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("workspace_pattern", models.CharField(blank=True, max_length=200)),
                ("resource_type", models.CharField(blank=True, max_length=200)),
                ("attribute", models.CharField(blank=True, max_length=200)),
                ("until", models.DateTimeField(blank=True, null=True)),
                ("reason", models.CharField(blank=True, max_length=500)),
                ("created_by", models.CharField(blank=True, max_length=150)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("hint", models.CharField(max_length=4)),
                ("scopes", models.JSONField()),
                ("workspace_prefix", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                ("last_used_at", models.DateTimeField(null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assessment",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="assessment",
                        serialize=False,
                        to="ingest.run",
                    ),
                ),
                ("tracked", models.BooleanField()),
                ("overlaps_apply", models.BooleanField()),
                ("packed_judgements", models.BinaryField()),
                ("only_noise", models.BooleanField()),
                ("tool_version", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("opened", "Opened"),
                            ("confirmed", "Confirmed"),
                            ("resolved", "Resolved"),
                            ("reopened", "Reopened"),
                            ("withdrawn", "Withdrawn"),
                            ("flagged", "Flagged"),
                        ],
                        max_length=20,
                    ),
                ),
                ("at", models.DateTimeField()),
                ("note", models.TextField(blank=True)),
                (
                    "run",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="events", to="ingest.run"
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="events", to="ingest.finding"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Activity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("actor", models.CharField(blank=True, max_length=150)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("acknowledged", "Acknowledged"),
                            ("assigned", "Assigned"),
                            ("commented", "Commented"),
                            ("linked", "Linked"),
                            ("resolved", "Resolved"),
                            ("reopened", "Reopened"),
                            ("muted", "Muted"),
                            ("unmuted", "Unmuted"),
                        ],
                        max_length=20,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="activities", to="ingest.finding"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Log",
            fields=[
                (
                    "upload",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="log",
                        serialize=False,
                        to="ingest.upload",
                    ),
                ),
                ("compressed", models.BinaryField()),
                ("stored_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="upload",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="ingest.upload"
            ),
        ),
        migrations.CreateModel(
            name="ProviderUse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("provider", models.CharField(max_length=200)),
                ("source", models.TextField(blank=True)),
                ("version", models.TextField(blank=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="provider_uses", to="ingest.run"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="upload",
            name="token",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="uploads",
                to="ingest.token",
            ),
        ),
        migrations.CreateModel(
            name="Workspace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=500, unique=True)),
                ("tracked_branch", models.CharField(blank=True, max_length=255)),
                ("expected_interval", models.DurationField(blank=True, null=True)),
                ("archived_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_run_at", models.DateTimeField(null=True)),
                ("last_plan_at", models.DateTimeField(null=True)),
                ("last_apply_at", models.DateTimeField(null=True)),
                ("last_apply_outcome", models.CharField(blank=True, max_length=20)),
                ("providers", models.JSONField(default=dict)),
                ("tool_version", models.TextField(blank=True)),
                ("dirty_from", models.DateTimeField(null=True)),
                ("dirtied_at", models.DateTimeField(null=True)),
                ("edition", models.BigIntegerField(default=0)),
                ("trends_stale_from", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("dirtied_at__isnull", False)), fields=["dirtied_at"], name="workspace_dirty"
                    ),
                    models.Index(
                        condition=models.Q(("trends_stale_from__isnull", False)),
                        fields=["trends_stale_from"],
                        name="workspace_stale",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="VersionChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                ("provider", models.CharField(max_length=200)),
                ("source", models.TextField()),
                ("old", models.TextField()),
                ("new", models.TextField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="version_changes", to="ingest.run"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="version_changes",
                        to="ingest.workspace",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="workspace",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="ingest.workspace"
            ),
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(db_index=True, max_length=100)),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="ingest.workspace",
                    ),
                ),
            ],
            options={
                "ordering": ("name",),
            },
        ),
        migrations.AddField(
            model_name="finding",
            name="workspace",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="findings",
                to="ingest.workspace",
            ),
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=500, unique=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="aliases", to="ingest.workspace"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ingest.run",
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("depth", models.PositiveIntegerField()),
                ("tracker_version", models.PositiveSmallIntegerField()),
                ("fingerprint_version", models.PositiveSmallIntegerField()),
                ("packed_memory", models.BinaryField()),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checkpoints",
                        to="ingest.workspace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Triage",
            fields=[
                (
                    "finding",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="triage",
                        serialize=False,
                        to="ingest.finding",
                    ),
                ),
                ("acknowledged_at", models.DateTimeField(null=True)),
                ("ticket_url", models.URLField(blank=True, max_length=2000)),
                ("resolved_at", models.DateTimeField(null=True)),
                ("muted_at", models.DateTimeField(null=True)),
                ("muted_until", models.DateTimeField(null=True)),
                ("muted_on_version", models.TextField(blank=True)),
                (
                    "assignee",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("confirmed", "Perpetual diff confirmed"),
                            ("suspected", "A change did not hold"),
                            ("drift", "New drift"),
                            ("error", "New error"),
                            ("regression", "Regression"),
                            ("orphan", "Possible orphan"),
                            ("silent", "Silent workspace"),
                            ("resolved", "Resolved"),
                        ],
                        max_length=20,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("quiet", models.BooleanField(default=False)),
                ("handled_at", models.DateTimeField(null=True)),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notices", to="ingest.finding"
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="notices",
                        to="ingest.upload",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("handled_at", None), ("quiet", False)), fields=["id"], name="notice_waiting"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="RunChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("resource_key", models.CharField(max_length=32)),
                ("started_at", models.DateTimeField()),
                ("address", models.TextField()),
                ("action", models.CharField(blank=True, max_length=10)),
                ("result", models.CharField(blank=True, max_length=20)),
                ("seconds", models.FloatField(null=True)),
                ("attributes", models.JSONField(default=list)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="changes", to="ingest.run"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["resource_key", "started_at"], name="resource_history")],
            },
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                (
                    "finding",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="ingest.finding",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sightings", to="ingest.run"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["finding", "at"], name="sighting_by_finding")],
            },
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["workspace_name", "received_at"], name="upload_by_workspace"),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["token", "received_at"], name="upload_by_token"),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["status", "received_at"], name="upload_by_status"),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(
                condition=models.Q(("status", "queued")), fields=["workspace_name", "parsed_at"], name="upload_queued"
            ),
        ),
        migrations.AddIndex(
            model_name="versionchange",
            index=models.Index(fields=["provider", "at"], name="version_change_by_provider"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workspace", "started_at", "tiebreak"], name="run_history"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workspace", "finished_at"], name="run_by_end"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("stage", "init"), ("outcome", "unknown"), _connector="OR"),
                fields=["started_at"],
                name="run_unusual",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("upload", "position"), name="one_run_per_position"),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(fields=("workspace", "name"), name="one_label"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["status", "last_seen"], name="finding_by_status"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["last_seen"], name="finding_by_last_seen"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["opened_at"], name="finding_by_opening"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["times_seen"], name="finding_by_times_seen"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("status", "open")), fields=["kind", "opened_at"], name="finding_open"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["kind", "resolved_at", "first_seen"], name="finding_by_life"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("cause", ""), _negated=True), fields=["cause"], name="finding_by_cause"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("category", ""), _negated=True), fields=["category"], name="finding_by_category"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["provider", "status"], name="finding_by_provider"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["pattern"], name="finding_by_pattern"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["move_key"], name="finding_by_move"),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(fields=("workspace", "key"), name="one_finding_per_key"),
        ),
        migrations.AddIndex(
            model_name="checkpoint",
            index=models.Index(fields=["workspace", "depth"], name="checkpoint_by_depth"),
        ),
        migrations.RunPython(index_search, migrations.RunPython.noop),
    ]
