from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "accounts"

    def ready(self) -> None:
        from accounts.actions.clock import bring_ends_forward
        from audit import clock

        clock.set_back.connect(bring_ends_forward)
