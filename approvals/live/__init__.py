"""Wakes waiting agents and open pages when the log says that something has changed."""
