"""What every app builds on: errors, exact JSON, keys, masking and database helpers."""
