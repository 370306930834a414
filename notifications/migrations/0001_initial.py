import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Destination",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("chat", "Chat or pager"),
                            ("webhook", "Webhook"),
                            ("email", "Shared e-mail address"),
                            ("mailbox", "E-mail"),
                        ]
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=100)),
                ("sealed_address", models.TextField(blank=True)),
                ("hint", models.TextField(blank=True)),
                ("topics", models.JSONField(default=list)),
                ("teams", models.JSONField(default=list)),
                (
                    "lowest_risk",
                    models.TextField(
                        choices=[
                            ("low", "Any risk"),
                            ("medium", "Medium or high risk"),
                            ("high", "High risk only"),
                        ],
                        default="low",
                    ),
                ),
                ("is_active", models.BooleanField(default=True)),
                ("first_seq", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("leased_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("rests_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="destinations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "topic",
                    models.TextField(
                        choices=[
                            ("request.needs_review", "Needs review"),
                            ("request.escalated", "Escalated"),
                            ("request.expiring", "About to expire"),
                            ("request.expired", "Expired unanswered"),
                            ("request.settled", "Settled"),
                            ("request.ran", "Ran without review"),
                            ("stop.started", "Stopped"),
                            ("audit.verification_failed", "Audit verification failed"),
                            ("audit.checkpoint", "Audit checkpoint"),
                            ("test", "Test"),
                        ]
                    ),
                ),
                ("key", models.TextField()),
                ("seq", models.BigIntegerField(null=True)),
                ("request_id", models.UUIDField(null=True)),
                ("verification_id", models.BigIntegerField(null=True)),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("sent", "Sent"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "destination",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="notifications.destination",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="Position",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("next_seq", models.BigIntegerField()),
                ("reminded_until", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [models.CheckConstraint(condition=models.Q(("id", 1)), name="one_position")],
            },
        ),
        migrations.AddConstraint(
            model_name="destination",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "mailbox")), fields=("person",), name="one_mailbox_each"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["state", "due_at"], name="delivery_due"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["destination", "state", "due_at"], name="delivery_queue"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["destination", "topic", "finished_at"], name="delivery_history"),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(fields=("destination", "key"), name="told_once"),
        ),
    ]
