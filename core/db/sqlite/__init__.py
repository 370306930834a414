"""Django's SQLite backend, with a shorter way to run the queries of `core.db.rows`."""
