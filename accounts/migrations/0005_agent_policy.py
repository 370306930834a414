from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0004_personal_agents_and_scopes")]

    operations = [migrations.AddField("agent", "policy", models.CharField(default="default", max_length=64))]
