from importlib import import_module

from django.apps import AppConfig


class ComplianceConfig(AppConfig):
    name = "compliance"

    def ready(self) -> None:
        for module in ("authority", "controls", "exemptions"):  # Each adds to what is verified.
            import_module(f"compliance.verification.{module}")
