"""The health check, metrics and the server's own logs."""
