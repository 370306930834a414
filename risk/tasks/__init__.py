"""Reads the files of task runners, and tells which commands a task would run. Nothing here rates them."""
