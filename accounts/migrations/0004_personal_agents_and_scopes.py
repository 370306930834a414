from typing import Any

from django.db import migrations, models


def limit_existing_tokens(apps: Any, schema_editor: Any) -> None:
    """They keep what they could do, and gain nothing."""
    tokens = apps.get_model("accounts", "Key").objects.using(schema_editor.connection.alias)
    tokens.exclude(user=None).update(scopes=["decide", "audit", "erase"])
    # A restore migrates in one transaction, and PostgreSQL alters no table that has checks pending.
    schema_editor.connection.check_constraints(["accounts_key"])


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_observe_mode"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="personal",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="key",
            name="scopes",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(("personal", False), ("owner__isnull", False), _connector="OR"),
                name="personal_agent_has_an_owner",
                violation_error_message="A personal agent needs an owner.",
            ),
        ),
        migrations.RunPython(limit_existing_tokens, migrations.RunPython.noop),
    ]
