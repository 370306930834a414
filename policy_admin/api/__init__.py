"""Policies, for programs such as a CI job."""
