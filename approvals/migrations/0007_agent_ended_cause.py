from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0006_named_policies"),
    ]

    operations = [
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
                    ("agent_ended", "Agent Ended"),
                ],
            ),
        ),
    ]
