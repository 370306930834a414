from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def number_versions(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    version = apps.get_model("approvals", "PolicyVersion")
    version.objects.using(editor.connection.alias).update(number=models.F("id"))
    for statement in editor.connection.ops.sequence_reset_sql(no_style(), [version]):
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("approvals", "0005_observe_mode")]

    operations = [
        migrations.AddField("approvalrequest", "policy_name", models.TextField(default="default")),
        migrations.RenameField("policyversion", "number", "id"),
        migrations.AlterField(
            "policyversion",
            "id",
            models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
        ),
        migrations.AddField("policyversion", "name", models.CharField(default="default", max_length=64)),
        migrations.AddField(
            "policyversion", "number", models.PositiveIntegerField(default=0), preserve_default=False
        ),
        migrations.RunPython(number_versions, migrations.RunPython.noop),
        migrations.AddConstraint(
            "policyversion", models.UniqueConstraint(fields=("name", "number"), name="policy_version_unique")
        ),
    ]
