from django.db import migrations

from core.db.compression import CompressedTextField


class Migration(migrations.Migration):
    dependencies = [("audit", "0003_head_lost_size")]

    # The column stays as it is. SQLite would rebuild the table, and lose its triggers.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.AlterField("payload", "text", CompressedTextField())]
        )
    ]
