from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def ready(self) -> None:
        from accounts.actions.teams import uses_wanted
        from approvals import converters, teams

        converters.register()
        uses_wanted.connect(teams.list_uses)
