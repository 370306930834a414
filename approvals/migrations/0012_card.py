from django.db import migrations

import approvals.models.fields


class Migration(migrations.Migration):
    dependencies = [("approvals", "0011_slack_channel")]

    operations = [
        migrations.AddField(
            model_name="approvalrequest",
            name="card",
            field=approvals.models.fields.JSONTextField(default=dict),
        ),
    ]
