from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0006_enrolment"),
    ]

    operations = [
        migrations.AddField(
            model_name="enrolment",
            name="observed_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="user",
            name="is_admitted",
            field=models.BooleanField(default=False),
        ),
    ]
