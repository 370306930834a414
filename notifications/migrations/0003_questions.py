from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("notifications", "0002_observe_mode"),
    ]

    operations = [
        migrations.AlterField(
            model_name="delivery",
            name="topic",
            field=models.TextField(
                choices=[
                    ("request.needs_review", "Needs review"),
                    ("request.escalated", "Escalated"),
                    ("request.expiring", "About to expire"),
                    ("request.expired", "Expired unanswered"),
                    ("request.settled", "Settled"),
                    ("request.lapsed", "Approval lapsed"),
                    ("question.asked", "Question asked"),
                    ("question.settled", "Question settled"),
                    ("request.ran", "Ran without review"),
                    ("stop.started", "Stopped"),
                    ("agent.observation", "Observe mode"),
                    ("audit.verification_failed", "Audit verification failed"),
                    ("audit.checkpoint", "Audit checkpoint"),
                    ("test", "Test"),
                ]
            ),
        ),
    ]
