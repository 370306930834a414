import click

from sayso import startup


def prepare(*, check: bool = True) -> None:
    """Get the install ready for a command that reads or changes it, and say so if there is nothing in it.

    Without the server's settings a command finds a new install. It would then print a key that the server
    does not know, or call an empty log sound.
    """
    startup.prepare(check=check)
    from django.conf import settings

    from audit.models import Entry

    if not Entry.objects.exists():
        click.echo(
            f"The install in {settings.DATA_DIR} has recorded nothing yet. "
            "If your server keeps its data elsewhere, set SAYSO_DATA_DIR and DATABASE_URL as it has them.",
            err=True,
        )
