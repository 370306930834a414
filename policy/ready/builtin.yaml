version: 1

tiers:
  low: {handling: allow}
  medium: {handling: review, role: reviewer, timeout: 15m, escalate_after: 10m}
  high: {handling: review, role: supervisor, confirm: true, timeout: 30m}
  forbidden: {handling: deny}
