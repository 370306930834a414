"""The grants that exist get no scope, so they end: nobody saw a limit on where they reach."""

from django.db import migrations

import approvals.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="standingapproval",
            name="scope",
            field=approvals.models.fields.JSONTextField(null=True),
        ),
    ]
