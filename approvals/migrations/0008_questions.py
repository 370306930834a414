import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0006_enrolment"),
        ("approvals", "0007_agent_ended_cause"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="approvalrequest",
            name="known_status",
        ),
        migrations.AddField(
            model_name="approvalrequest",
            name="assigned_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="approvalrequest",
            name="assignee",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="approvalrequest",
            name="follows",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="approvals.approvalrequest",
            ),
        ),
        migrations.AlterField(
            model_name="approvalrequest",
            name="cause",
            field=models.TextField(
                blank=True,
                choices=[
                    ("policy", "Policy"),
                    ("person", "Person"),
                    ("standing_approval", "Standing Approval"),
                    ("observed", "Observed"),
                    ("forbidden", "Forbidden"),
                    ("environment", "Environment"),
                    ("repeat", "Repeat"),
                    ("stopped", "Stopped"),
                    ("timeout", "Timeout"),
                    ("unused", "Unused"),
                    ("agent", "Agent"),
                    ("facts_changed", "Facts Changed"),
                    ("restored", "Restored"),
                    ("clock", "Clock"),
                    ("observation_ended", "Observation Ended"),
                    ("asked", "Asked"),
                    ("agent_ended", "Agent Ended"),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="approvalrequest",
            name="redeem_within_seconds",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="approvalrequest",
            name="status",
            field=models.TextField(
                choices=[
                    ("pending", "Pending"),
                    ("approved", "Approved"),
                    ("redeemed", "Redeemed"),
                    ("rejected", "Rejected"),
                    ("denied", "Denied"),
                    ("expired", "Expired"),
                    ("cancelled", "Cancelled"),
                    ("answered", "Answered"),
                ],
                default="pending",
            ),
        ),
        migrations.AddIndex(
            model_name="approvalrequest",
            index=models.Index(
                condition=models.Q(("follows__isnull", False)), fields=["follows"], name="request_follows"
            ),
        ),
        migrations.AddIndex(
            model_name="approvalrequest",
            index=models.Index(
                condition=models.Q(("cause", "asked")), fields=["agent", "run"], name="request_asked"
            ),
        ),
        migrations.AddConstraint(
            model_name="approvalrequest",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        [
                            "pending",
                            "approved",
                            "redeemed",
                            "rejected",
                            "denied",
                            "expired",
                            "cancelled",
                            "answered",
                        ],
                    )
                ),
                name="known_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="approvalrequest",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("handling", "question"),
                        ("status__in", ["pending", "answered", "expired", "cancelled"]),
                    ),
                    models.Q(
                        models.Q(("handling", "question"), _negated=True),
                        models.Q(("status", "answered"), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="an_answer_approves_nothing",
            ),
        ),
    ]
