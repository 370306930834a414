"""The policy's editor and versions, and the media origins."""
