"""The zip that an outsider can check. docs/audit-format.md describes it. Only `writing` needs Django."""
