"""Every change to accounts. `actor` is the person who asked for it, or None for the command line."""
