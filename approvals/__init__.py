"""Requests, decisions, runs and stored policy versions."""
