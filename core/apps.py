from django.apps import AppConfig

from core.db import compression, lookups


class CoreConfig(AppConfig):
    name = "core"

    def ready(self) -> None:
        compression.register()
        lookups.register()
