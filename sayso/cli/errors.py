from typing import Any

import click

from core.errors import LogError, Refusal


class PlainErrors(click.Group):
    """Ends with a sentence rather than a traceback when the cause is something the user can mend."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Refusal, LogError) as error:
            raise click.ClickException(str(error)) from error
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            from django.core.exceptions import ImproperlyConfigured
            from django.db import DatabaseError

            if isinstance(error, ImproperlyConfigured):
                raise click.ClickException(str(error)) from error
            if isinstance(error, DatabaseError):
                raise click.ClickException(f"{_name_database()} cannot be used: {error}") from error
            raise


def _name_database() -> str:
    from django.db import connection

    if connection.vendor == "sqlite":
        return f"The database {connection.settings_dict['NAME']}"
    return "The database that DATABASE_URL names"
