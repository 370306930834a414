"""Changing the policy: its editor, its versions, backtests and suggested rules."""
