#!/usr/bin/env python3
"""Django's own commands, on Sayso's settings. Everyday work is done with `sayso`."""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sayso.settings")
    execute_from_command_line()
