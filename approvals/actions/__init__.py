"""Every change to a request or a run. Pages, the API and tasks all call these.

Each one locks, checks, changes and records, in one transaction. Every write to a request locks its agent
first, so that stops, budgets, purchases and cooldowns cannot race a submit.
"""
