"""Deciding in Slack. `slack_sdk` is imported only once a workspace is connected."""
