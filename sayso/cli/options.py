from collections.abc import Callable
from typing import Any

import click


def single_option(name: str, **settings: Any) -> Callable[[Any], Any]:
    """For an option that looks as if it might repeat. Click would keep the last value and drop the others."""

    def read(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
        if len(set(values)) > 1:
            raise click.BadParameter("It takes one value, and was given several.")
        return values[0] if values else None

    return click.option(name, multiple=True, callback=read, **settings)
