"""Erasing content, and accepting a restore."""
