"""Settings, ASGI, Celery, URLs and the command line: the wiring between the apps."""
