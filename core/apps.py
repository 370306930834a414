from django.apps import AppConfig

from core.db import lookups


class CoreConfig(AppConfig):
    name = "core"

    def ready(self) -> None:
        lookups.register()
