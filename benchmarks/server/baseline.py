"""The yardstick: a stock DRF ModelViewSet behind Django's default middleware and its ASGI handler.

A create inserts one row and one chained entry. It authenticates nobody and assesses nothing. It gets Sayso's
database settings, and on PostgreSQL Django's connection pool, without which it would connect for every call.
"""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import django
import uvicorn
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.db import connection, models, transaction

from sayso import environment

database = environment.database(Path(sys.argv[2])) | {"CONN_MAX_AGE": 0, "CONN_HEALTH_CHECKS": False}
if "postgresql" in database["ENGINE"]:
    database |= {"ENGINE": "django.db.backends.postgresql", "OPTIONS": {"pool": {"min_size": 10}}}
else:
    database |= {"ENGINE": "django.db.backends.sqlite3"}

settings.configure(
    SECRET_KEY="benchmark",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": database},
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    INSTALLED_APPS=[
        *(f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions", "messages")),
        "rest_framework",
    ],
    MIDDLEWARE=[
        "django.middleware.security.SecurityMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "django.middleware.clickjacking.XFrameOptionsMiddleware",
    ],
)
django.setup()

from rest_framework import routers, serializers, viewsets  # noqa: E402


class Call(models.Model):
    tool = models.CharField(max_length=200)
    arguments = models.JSONField()
    attempt = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        app_label = "baseline"

    def __str__(self) -> str:
        return self.tool


class Link(models.Model):
    """Row 1 is the chain's head, and the others are its entries."""

    text = models.TextField()
    digest = models.CharField(max_length=64)

    class Meta:
        app_label = "baseline"

    def __str__(self) -> str:
        return self.digest


class CallSerializer(serializers.ModelSerializer):
    class Meta:
        model = Call
        fields = ("id", "tool", "arguments", "attempt", "created_at")


class Calls(viewsets.ModelViewSet):
    queryset = Call.objects.all()
    serializer_class = CallSerializer

    @transaction.atomic
    def perform_create(self, serializer: Any) -> None:
        serializer.save()
        text = json.dumps(serializer.data, sort_keys=True)
        head = Link.objects.select_for_update().get(pk=1)
        head.digest = hashlib.sha256((head.digest + text).encode()).hexdigest()
        Link.objects.create(text=text, digest=head.digest)
        head.save(update_fields=["digest"])


router = routers.SimpleRouter(trailing_slash=False)
router.register("api/v1/requests", Calls)
urlpatterns = router.urls

if __name__ == "__main__":
    with connection.schema_editor() as editor:
        editor.create_model(Call)
        editor.create_model(Link)
    Link.objects.create()
    connection.close()
    uvicorn.run(get_asgi_application(), port=int(sys.argv[1]), log_level="warning", lifespan="off")
