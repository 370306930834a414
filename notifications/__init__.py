"""E-mail, chat and webhooks, sent by following the audit log."""
