"""Backup, restore and the move to PostgreSQL. They copy every table of every installed app, knowing none."""
