"""What verification does not compare with the log, and why. Every other column of every table is compared."""

from audit.columns import EXEMPT_COLUMNS

_UNUSED_ID = "Only tells rows apart."
_DELIVERY_STATE = "How far sending has got, which changes without an entry."
_NOT_USED = "Comes with a library. Sayso does not read it."

EXEMPT_TABLES = {
    **dict.fromkeys(
        ["audit.Entry", "audit.Payload", "audit.Head"], "The log itself, which `audit.verification` checks."
    ),
    "audit.IssuedCheckpoint": "Only chooses which proofs an export carries.",
    "audit.Verification": "The results of verifying, which a broken log could not take.",
    "notifications.Delivery": _DELIVERY_STATE,
    "notifications.Position": _DELIVERY_STATE,
    "notifications.SlackPost": _DELIVERY_STATE,
    "sessions.Session": "Changes with use, and is signed with the secret key.",
    "core.FormSubmission": "Only answers a repeated form, and is encrypted.",
    "accounts.DeviceCode": "Lasts minutes, and a confirmation is sealed with the audit key.",
    "approvals.HeldSecrets": "Encrypted and authenticated, and must leave no trace. Without them nothing runs.",
    "mfa.Authenticator": "Changes with use.",
    **dict.fromkeys(
        [
            *("auth.Group", "auth.Permission", "contenttypes.ContentType"),
            *("account.EmailAddress", "account.EmailConfirmation"),
            *("socialaccount.SocialApp", "socialaccount.SocialToken"),
        ],
        _NOT_USED,
    ),
}

EXEMPT_COLUMNS |= {
    "approvals.ApprovalRequest": {
        "attempt_digest": "Counts only for the minute after `redeemed_at`, and a stop clears it without an entry."
    },
    "approvals.Decision": {"id": _UNUSED_ID},
    "approvals.Cooldown": {"id": _UNUSED_ID},
    "approvals.SearchText": {"id": _UNUSED_ID},
    "approvals.PolicyVersion": {"id": _UNUSED_ID},
    "approvals.Stop": {"id": _UNUSED_ID},
    "approvals.MediaOrigin": {"id": _UNUSED_ID},
    "accounts.Team": {"id": "Members are compared by their teams' names."},
    "accounts.User": {
        "password": "Django hashes it anew at sign-in, without an entry.",
        "last_login": "Changes with use.",
    },
    "accounts.Key": {"last_used_at": "Changes with use."},
    "socialaccount.SocialAccount": {
        "id": _UNUSED_ID,
        **dict.fromkeys(["last_login", "date_joined", "extra_data"], _NOT_USED),
    },
}
