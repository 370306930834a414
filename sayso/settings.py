"""Every setting, read from the environment. docs/settings.md describes them."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.http.request import split_domain_port

from accounts.oidc.config import read_provider
from core.secret_files import read_or_create
from sayso import environment as env
from sayso import mail_settings
from sayso.monitoring import logs

# State

DATA_DIR = env.data_dir()
DATABASES = {"default": env.database(DATA_DIR / "sayso.sqlite3")}
REDIS_URL = env.redis_url()
SECRET_KEY = env.secret("SAYSO_SECRET_KEY") or read_or_create(DATA_DIR / "secret.key")
AUDIT_KEY = env.text("SAYSO_AUDIT_KEY")
AUDIT_KEY_PATH = DATA_DIR / "audit.key"
CHECKPOINT_PATH = Path(env.text("SAYSO_CHECKPOINT_PATH") or DATA_DIR / "checkpoint").expanduser().absolute()
VERIFY_EVERY_HOURS = env.number("SAYSO_VERIFY_EVERY_HOURS", 6)
VERIFY_SLICE_ENTRIES = env.number("SAYSO_VERIFY_SLICE_ENTRIES", 250_000)
RETENTION_DAYS = env.number("SAYSO_RETENTION_DAYS", 0, minimum=0)

CACHES: dict[str, Any] = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 10_000},
    }
}
CHANNEL_LAYERS = {}
if REDIS_URL:
    CACHES = {"default": {"BACKEND": "sayso.server.cache.FallbackRedisCache", "LOCATION": REDIS_URL}}
    CHANNEL_LAYERS["default"] = {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [REDIS_URL], "prefix": "sayso"},
    }

# Limits

MAX_BODY_BYTES = env.number("SAYSO_MAX_BODY_BYTES", 1024 * 1024)
MAX_JSON_DEPTH = env.number("SAYSO_MAX_JSON_DEPTH", 64)
MAX_PENDING_PER_AGENT = env.number("SAYSO_MAX_PENDING_PER_AGENT", 10_000)
MAX_CALLS_PER_MINUTE = env.number("SAYSO_MAX_CALLS_PER_MINUTE", 30_000)
MAX_UNKNOWN_KEYS_PER_MINUTE = env.number("SAYSO_MAX_UNKNOWN_KEYS_PER_MINUTE", 30)
MAX_FAILED_SIGN_INS = env.number("SAYSO_MAX_FAILED_SIGN_INS", 5)
THREADS = env.number("SAYSO_THREADS", 10)
# A form that edits the largest call is larger than the call: its text is percent-encoded.
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * MAX_BODY_BYTES

# Address

BASE_URL = env.origin("SAYSO_BASE_URL", "http://127.0.0.1:8000")
ALLOWED_HOSTS = [
    split_domain_port(urlsplit(BASE_URL).netloc)[0],
    *env.hosts("SAYSO_ALLOWED_HOSTS"),
    *("localhost", "127.0.0.1", "[::1]"),
]
CSRF_TRUSTED_ORIGINS = [BASE_URL]
BEHIND_TLS = BASE_URL.startswith("https:")
TRUSTED_PROXIES = env.networks("SAYSO_TRUSTED_PROXIES", ["127.0.0.1", "::1"] if BEHIND_TLS else [])
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
SECURE_SSL_HOST = urlsplit(BASE_URL).netloc
SECURE_HSTS_SECONDS = env.number("SAYSO_HSTS_SECONDS", 365 * 24 * 3600 if BEHIND_TLS else 0, minimum=0)
# HSTS for subdomains and the browsers' preload list bind other sites, so they are for the domain's owner to set.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# Watching

LOG_FORMAT = env.choice("SAYSO_LOG_FORMAT", "text", "json")
LOGGING = logs.configuration(
    style=LOG_FORMAT, level=env.choice("SAYSO_LOG_LEVEL", "warning", "info", "error")
)
METRICS_TOKEN = env.secret("SAYSO_METRICS_TOKEN")

# Mail

_mail = mail_settings.server("SAYSO_EMAIL_URL")
EMAIL_ENABLED = bool(_mail.host)
EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if EMAIL_ENABLED else 'dummy'}.EmailBackend"
EMAIL_HOST, EMAIL_PORT = _mail.host, _mail.port
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _mail.user, _mail.password
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.starttls, _mail.tls
EMAIL_TIMEOUT = env.number("SAYSO_EMAIL_TIMEOUT_SECONDS", 15)
DEFAULT_FROM_EMAIL = mail_settings.sender("SAYSO_EMAIL_FROM", required=EMAIL_ENABLED)

# Notifications

ALLOWED_PRIVATE_NETWORKS = env.networks("SAYSO_ALLOWED_PRIVATE_NETWORKS", [])
DELIVERY_TIMEOUT_SECONDS = env.number("SAYSO_DELIVERY_TIMEOUT_SECONDS", 15)
SLACK_URL = env.origin("SAYSO_SLACK_URL", "https://slack.com")
DIGEST_SECONDS = env.number("SAYSO_DIGEST_SECONDS", 30, minimum=0)
CHECKPOINT_MESSAGE_HOURS = env.number("SAYSO_CHECKPOINT_MESSAGE_HOURS", 24)

# Django

DEBUG = False
ROOT_URLCONF = "sayso.urls"
CSRF_FAILURE_VIEW = "sayso.server.problems.csrf_failure"
ASGI_APPLICATION = "sayso.asgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "drf_spectacular",
    "core",
    "audit",
    "accounts",
    "approvals",
    "compliance",
    "policy_admin",
    "notifications",
]

MIDDLEWARE = [
    "sayso.server.middleware.security_headers_middleware",
    "sayso.server.middleware.api_shortcut_middleware",
    # Only browsers get this far.
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "sayso.server.repeated_forms.repeated_forms_middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "accounts.second_factors.SecondFactorMiddleware",
    "sayso.server.middleware.time_zone_middleware",
    "sayso.server.middleware.RefusalMiddleware",
]

# A wheel carries templates and static files inside this package; a checkout keeps them beside it.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "accounts.context_processors.observations_ending",
                "approvals.context_processors.everything_stopped",
                "sayso.context_processors.navigation",
            ],
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "sayso.templatetags"],
        },
    }
]

FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0  # Names carry no hash, so browsers revalidate and an upgrade shows at once.

# People

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["accounts.adapters.PasswordBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_ENGINE = "accounts.sessions"
SESSION_COOKIE_NAME = "sayso_session"  # Cookies are shared by every port of a host.
ACCOUNT_ADAPTER = "accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_REAUTHENTICATION_TIMEOUT = env.number("SAYSO_RECENT_SIGN_IN_SECONDS", 900)
ACCOUNT_RATE_LIMITS = {"login_failed": f"{4 * MAX_FAILED_SIGN_INS}/m/ip,{MAX_FAILED_SIGN_INS}/5m/key"}
REQUIRE_SECOND_FACTOR = env.flag("SAYSO_REQUIRE_SECOND_FACTOR")
PASSWORD_RESET_TIMEOUT = 3600
MFA_ADAPTER = "accounts.adapters.SecondFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_PASSKEY_LOGIN_ENABLED = True
MFA_REAUTHENTICATION_REQUIRED = False  # Sayso's own check guards those pages, and knows of OpenID Connect.
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_TOTP_TOLERANCE = 1
OIDC = read_provider(env.text, env.flag)

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "accounts.authentication.BearerAuthentication",
        "accounts.authentication.BrowserAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["accounts.permissions.IsPerson"],
    "DEFAULT_THROTTLE_CLASSES": ["accounts.throttling.AgentThrottle"],
    "DEFAULT_PARSER_CLASSES": ["sayso.server.json_api.ExactJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["sayso.server.json_api.ExactJSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "sayso.server.json_api.JSONContentNegotiation",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "sayso.server.openapi.Schema",
    "EXCEPTION_HANDLER": "sayso.server.problems.handle_exception",
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Sayso",
    "DESCRIPTION": "Run a tool only on a response with `proceed: true`, with that response's `arguments`.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [],
}

# Periodic work

CELERY_BROKER_URL = REDIS_URL
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "sayso"
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
