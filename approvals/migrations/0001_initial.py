import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import approvals.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ApprovalRequest",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("run", models.TextField(blank=True)),
                ("environment", models.TextField()),
                ("tool", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("idempotency_digest", models.TextField(blank=True)),
                ("submitted_digest", models.TextField(blank=True)),
                ("arguments", approvals.models.fields.JSONTextField(default=dict)),
                ("original_arguments", approvals.models.fields.JSONTextField(null=True)),
                ("facts", approvals.models.fields.JSONTextField(default=dict)),
                ("context", approvals.models.fields.JSONTextField(default=dict)),
                ("attachments", approvals.models.fields.JSONTextField(default=list)),
                ("reason", models.TextField(blank=True)),
                ("impact", models.TextField(blank=True)),
                ("on_behalf_of", models.TextField(blank=True)),
                ("summary", models.TextField(blank=True)),
                ("findings", approvals.models.fields.JSONTextField(default=list)),
                ("assessment", approvals.models.fields.JSONTextField(default=dict)),
                ("comment", models.TextField(blank=True)),
                ("outcome", approvals.models.fields.JSONTextField(null=True)),
                ("erased_at", models.DateTimeField(null=True)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("policy_version", models.PositiveIntegerField(default=0)),
                ("declared_risk", models.TextField(blank=True)),
                ("risk", models.TextField()),
                ("handling", models.TextField()),
                ("rule", models.TextField(blank=True)),
                ("role", models.TextField(default="reviewer")),
                ("teams", models.TextField(blank=True)),
                ("escalate_to", models.TextField(blank=True)),
                ("approvals_needed", models.PositiveIntegerField(default=0)),
                ("independent", models.BooleanField(default=False)),
                ("excluded", models.TextField(blank=True)),
                ("confirm", models.BooleanField(default=False)),
                ("browser_only", models.BooleanField(default=False)),
                ("offered", approvals.models.fields.JSONTextField(default=list)),
                ("timeout_seconds", models.PositiveIntegerField()),
                ("redeem_within_seconds", models.PositiveIntegerField()),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("redeemed", "Redeemed"),
                            ("rejected", "Rejected"),
                            ("denied", "Denied"),
                            ("expired", "Expired"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                    ),
                ),
                (
                    "cause",
                    models.TextField(
                        blank=True,
                        choices=[
                            ("policy", "Policy"),
                            ("person", "Person"),
                            ("standing_approval", "Standing Approval"),
                            ("forbidden", "Forbidden"),
                            ("environment", "Environment"),
                            ("repeat", "Repeat"),
                            ("stopped", "Stopped"),
                            ("timeout", "Timeout"),
                            ("unused", "Unused"),
                            ("agent", "Agent"),
                            ("facts_changed", "Facts Changed"),
                            ("restored", "Restored"),
                        ],
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                ("extended", models.BooleanField(default=False)),
                ("escalate_at", models.DateTimeField(null=True)),
                ("escalated_at", models.DateTimeField(null=True)),
                ("supervisor_required", models.BooleanField(default=False)),
                ("supervisor_approved", models.BooleanField(default=False)),
                ("approvals_given", models.PositiveIntegerField(default=0)),
                ("decided_at", models.DateTimeField(null=True)),
                ("redeemed_at", models.DateTimeField(null=True)),
                ("attempt_digest", models.TextField(blank=True)),
                ("repeats", models.PositiveIntegerField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="requests",
                        to="accounts.agent",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "repeat_of",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="approvals.approvalrequest",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MediaOrigin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("origin", models.CharField(max_length=200, unique=True)),
            ],
            options={
                "ordering": ["origin"],
            },
        ),
        migrations.CreateModel(
            name="Cooldown",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("call_digest", models.TextField()),
                ("choice", models.TextField()),
                ("reason", models.TextField(blank=True)),
                ("ends_at", models.DateTimeField()),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cooldowns",
                        to="approvals.approvalrequest",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("choice", models.TextField()),
                ("revision", models.PositiveIntegerField()),
                (
                    "channel",
                    models.TextField(
                        choices=[
                            ("browser", "Browser"),
                            ("token", "Token"),
                            ("standing_approval", "Standing Approval"),
                        ]
                    ),
                ),
                ("created_at", models.DateTimeField()),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="approvals.approvalrequest",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Instruction",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("run", models.TextField()),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("acknowledged_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="instructions",
                        to="accounts.agent",
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="PolicyVersion",
            fields=[
                ("number", models.PositiveIntegerField(primary_key=True, serialize=False)),
                ("digest", models.TextField()),
                ("text", models.TextField()),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
            },
        ),
        migrations.CreateModel(
            name="StandingApproval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("environment", models.TextField()),
                ("tool", models.TextField()),
                ("signatures", approvals.models.fields.JSONTextField(default=list)),
                ("run", models.TextField(blank=True)),
                ("uses", models.PositiveIntegerField(default=0)),
                ("max_uses", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField()),
                ("ends_at", models.DateTimeField()),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="standing_approvals",
                        to="accounts.agent",
                    ),
                ),
                (
                    "granted_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="standing_approvals",
                        to="approvals.approvalrequest",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stop",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("run", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="stops",
                        to="accounts.agent",
                    ),
                ),
                (
                    "stopped_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Purchase",
            fields=[
                (
                    "request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="approvals.approvalrequest",
                    ),
                ),
                ("item", approvals.models.fields.JSONTextField(default=str)),
                ("item_digest", models.TextField()),
                ("cost_micros", models.PositiveBigIntegerField()),
            ],
            options={
                "indexes": [models.Index(fields=["item_digest"], name="purchase_item")],
            },
        ),
        migrations.AddIndex(
            model_name="approvalrequest",
            index=models.Index(fields=["status", "expires_at"], name="request_deadline"),
        ),
        migrations.AddIndex(
            model_name="approvalrequest",
            index=models.Index(fields=["created_at"], name="request_age"),
        ),
        migrations.AddIndex(
            model_name="approvalrequest",
            index=models.Index(fields=["agent", "status", "expires_at"], name="request_agent_status"),
        ),
        migrations.AddIndex(
            model_name="approvalrequest",
            index=models.Index(fields=["agent", "created_at"], name="request_agent_age"),
        ),
        migrations.AddIndex(
            model_name="approvalrequest",
            index=models.Index(fields=["agent", "run", "created_at"], name="request_run"),
        ),
        migrations.AddIndex(
            model_name="approvalrequest",
            index=models.Index(
                condition=models.Q(("repeat_of__isnull", False)), fields=["repeat_of"], name="request_repeat"
            ),
        ),
        migrations.AddConstraint(
            model_name="approvalrequest",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_digest__gt", "")),
                fields=("agent", "idempotency_digest"),
                name="one_request_for_a_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="approvalrequest",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        ["pending", "approved", "redeemed", "rejected", "denied", "expired", "cancelled"],
                    )
                ),
                name="known_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="approvalrequest",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status__in", ["approved", "redeemed"]), _negated=True),
                    models.Q(
                        ("approvals_given__gte", models.F("approvals_needed")),
                        models.Q(("risk", "forbidden"), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="nothing_proceeds_unapproved",
            ),
        ),
        migrations.AddConstraint(
            model_name="approvalrequest",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("redeemed_at__isnull", False), ("status", "redeemed")),
                    models.Q(models.Q(("status", "redeemed"), _negated=True), ("redeemed_at", None)),
                    _connector="OR",
                ),
                name="redeemed_stays_redeemed",
            ),
        ),
        migrations.AddIndex(
            model_name="cooldown",
            index=models.Index(fields=["call_digest"], name="cooldown_call"),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                fields=("request", "revision", "person", "choice"), name="one_say_each"
            ),
        ),
        migrations.AddIndex(
            model_name="instruction",
            index=models.Index(fields=["agent", "run"], name="instruction_run"),
        ),
        migrations.AddConstraint(
            model_name="standingapproval",
            constraint=models.CheckConstraint(
                condition=models.Q(("uses__lte", models.F("max_uses"))), name="uses_in_count"
            ),
        ),
        migrations.AddConstraint(
            model_name="stop",
            constraint=models.UniqueConstraint(fields=("agent", "run"), name="one_stop_for_a_scope"),
        ),
    ]
