"""Changing the policy: its editor, its versions and backtests."""
