"""What an export holds besides the log's own files."""
