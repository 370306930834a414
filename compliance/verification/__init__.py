"""Replays the log, and compares it with the live tables or with an export."""
