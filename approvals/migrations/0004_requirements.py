"""Gathers what an approval takes into one value, with a single seat."""

from collections import defaultdict
from typing import Any

from django.db import migrations, models

import approvals.models.fields

BATCH_SIZE = 500
REPLACED = ("role", "teams", "escalate_to", "independent", "excluded", "confirm", "browser_only", "offered")


def split(names: str) -> list[str]:
    return names.split(",") if names else []


def convert(row: Any) -> dict[str, Any]:
    teams = split(row.teams)
    seat = {
        "role": row.role,
        "teams": teams,
        "escalate_to": split(row.escalate_to),
        "count": row.approvals_needed,
    }
    requirements = {
        "seats": [seat],
        "independent": row.independent,
        "excluded": sorted(map(int, split(row.excluded))),
        "confirm": row.confirm,
        "browser_only": row.browser_only,
        "offered": row.offered,
    }
    return {"requirements": requirements, "team_keys": dict.fromkeys(teams, True)}


def gather_requirements(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection
    requests = apps.get_model("approvals", "ApprovalRequest").objects.using(database.alias)
    rows = requests.order_by("pk").values_list("id", "approvals_needed", *REPLACED, named=True)
    batch = list(rows[:BATCH_SIZE])
    while batch:
        alike = defaultdict(list)  # Nearly all of a batch are, so it takes only a few updates.
        for row in batch:
            alike[repr(row[1:])].append(row)
        for group in alike.values():
            requests.filter(pk__in=[row.id for row in group]).update(**convert(group[0]))
        batch = list(rows.filter(pk__gt=batch[-1].id)[:BATCH_SIZE])
    if database.vendor == "postgresql":
        # In a restore the rows are new, so updating them defers checks, and those would block ALTER TABLE.
        database.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0003_clock_cause"),
    ]

    operations = [
        migrations.AddField(
            model_name="approvalrequest",
            name="requirements",
            field=approvals.models.fields.JSONTextField(default=dict),
        ),
        migrations.AddField(
            model_name="approvalrequest",
            name="team_keys",
            field=models.JSONField(default=dict),
        ),
        migrations.RunPython(gather_requirements),
        *(migrations.RemoveField(model_name="approvalrequest", name=name) for name in REPLACED),
    ]
