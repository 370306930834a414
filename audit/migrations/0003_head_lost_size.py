from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("audit", "0002_append_only")]

    operations = [migrations.AddField("head", "lost_size", models.BigIntegerField(null=True))]
