import os

from celery import Celery

from sayso.schedule import SCHEDULE

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sayso.settings")

app = Celery("sayso")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# A run that has not started by the time of the next is dropped, so a stalled worker builds no backlog.
app.conf.beat_schedule = {
    name: {"task": name, "schedule": seconds, "options": {"expires": seconds}}
    for name, seconds in SCHEDULE.items()
}
