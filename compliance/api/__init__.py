"""The auditors' routes, and erasure."""
