"""The Audit and Oversight pages."""
