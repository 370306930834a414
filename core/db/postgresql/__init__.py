"""Django's PostgreSQL backend, with deadlines and fewer round trips. It works through a pooler in any mode."""
