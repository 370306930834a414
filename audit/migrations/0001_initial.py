import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="IssuedCheckpoint",
            fields=[
                ("size", models.BigIntegerField(primary_key=True, serialize=False)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Payload",
            fields=[
                ("seq", models.BigIntegerField(primary_key=True, serialize=False)),
                ("salt", models.BinaryField()),
                ("text", models.TextField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Verification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("finished_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sound", models.BooleanField()),
                ("problem", models.TextField(blank=True)),
                ("size", models.BigIntegerField(default=0)),
            ],
            options={
                "get_latest_by": "id",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("seq", models.BigIntegerField(primary_key=True, serialize=False)),
                ("header", models.TextField()),
                ("subtrees", models.BinaryField()),
                ("time", models.DateTimeField(db_index=True)),
                ("type", models.TextField()),
                ("actor", models.TextField()),
                ("agent", models.TextField(blank=True)),
                ("run", models.TextField(blank=True)),
                ("request", models.TextField(blank=True)),
                ("risk", models.TextField(blank=True)),
                ("environment", models.TextField(blank=True)),
                ("tool", models.TextField(blank=True)),
                ("team", models.TextField(blank=True)),
            ],
            options={
                "verbose_name_plural": "entries",
                "default_permissions": ("view",),
                "indexes": [
                    models.Index(fields=["request"], name="entry_request"),
                    models.Index(fields=["type", "seq"], name="entry_type"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Head",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("origin", models.TextField()),
                ("size", models.BigIntegerField(default=0)),
                (
                    "leaf",
                    models.BinaryField(
                        default=b"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
                    ),
                ),
                ("frontier", models.BinaryField(default=b"")),
                ("time", models.DateTimeField()),
                ("seal", models.TextField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.CheckConstraint(condition=models.Q(("id", 1)), name="one_head")],
            },
        ),
    ]
