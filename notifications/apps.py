from importlib import import_module

from django.apps import AppConfig


class NotificationsConfig(AppConfig):
    name = "notifications"

    def ready(self) -> None:
        from accounts.actions.teams import uses_wanted
        from audit import clock
        from notifications.clock import bring_timers_forward
        from notifications.teams import list_uses

        uses_wanted.connect(list_uses)
        clock.set_back.connect(bring_timers_forward)
        import_module("notifications.verification")  # Adds its table to those that are verified.
