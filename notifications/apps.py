from importlib import import_module

from django.apps import AppConfig


class NotificationsConfig(AppConfig):
    name = "notifications"

    def ready(self) -> None:
        from accounts.actions.people import person_left
        from accounts.actions.teams import uses_wanted
        from audit import clock
        from notifications.clock import bring_timers_forward
        from notifications.slack.actions import unlink_leaver
        from notifications.teams import list_uses

        uses_wanted.connect(list_uses)
        person_left.connect(unlink_leaver)
        clock.set_back.connect(bring_timers_forward)
        import_module("notifications.verification")  # Adds its tables to those that are verified.
