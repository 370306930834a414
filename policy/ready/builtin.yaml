version: 1

tiers:
  low: {handling: allow}
  medium: {handling: review, role: reviewer, timeout: 15m, escalate_after: 10m, redeem_within: 5m}
  high: {handling: review, role: supervisor, confirm: true, timeout: 30m, redeem_within: 5m}
  forbidden: {handling: deny}
