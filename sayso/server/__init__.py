"""What stands between a socket and a view, and what runs beside the views."""
