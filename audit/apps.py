from django.apps import AppConfig

from audit import lookups


class AuditConfig(AppConfig):
    name = "audit"

    def ready(self) -> None:
        lookups.register()
