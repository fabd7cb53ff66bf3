"""One settings file for both modes. With no variables set it is embedded; docs/settings.md lists them all."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from jurybox.data_folder import DEMO_MARKER, DEMO_TOOLS, default_folder, stored_secrets
from jurybox.logs import logging_settings
from jurybox.model_settings import read_model_settings
from jurybox.oidc_settings import read_oidc_settings
from jurybox.storage_settings import bucket_settings

env = environ.Env()
env.prefix = "JURYBOX_"

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries the templates and static files inside the package; a checkout has them beside it.
ASSET_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = Path(env.str("DATA_DIR", default="") or default_folder()).expanduser().resolve()
DATA_DIR.mkdir(parents=True, exist_ok=True, mode=0o700)
IS_DEMO = (DATA_DIR / DEMO_MARKER).exists()
if IS_DEMO:
    os.environ["JURYBOX_SANDBOX_TOOLS"] = f"{DATA_DIR / DEMO_TOOLS},{env.str('SANDBOX_TOOLS', default='')}"

REDIS_URL = env.str("REDIS_URL", default="")
EMBEDDED = not REDIS_URL
JOB_PROCESSES = env.int("JOB_PROCESSES", default=2)
# Embedded, a restart takes jobs over at once, and SQLite's one writer can hold a renewal up for minutes.
JOB_LEASE_SECONDS = max(1, env.int("JOB_LEASE_SECONDS", default=300 if EMBEDDED else 30))
DEBUG = env.bool("DEBUG", default=False)

_GIVEN_KEY = env.str("SECRET_KEY", default="")
if not _GIVEN_KEY and not EMBEDDED:
    raise ImproperlyConfigured("Production mode needs JURYBOX_SECRET_KEY, the same for every process.")
_KEYS: list[str] = [_GIVEN_KEY] if _GIVEN_KEY else stored_secrets(DATA_DIR)
SECRET_KEY: str = _KEYS[0]
SECRET_KEY_FALLBACKS: list[str] = [*_KEYS[1:], *env.list("OLD_SECRET_KEYS", default=[])]

BASE_URL = env.str("BASE_URL", default="http://127.0.0.1:8000").rstrip("/")
ALLOWED_HOSTS = [urlsplit(BASE_URL).hostname, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [BASE_URL]
CSRF_FAILURE_VIEW = "jurybox.error_pages.stale_form"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BASE_URL.startswith("https://")
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = SECURE_SSL_REDIRECT
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT else 0
PROXY_COUNT = ALLAUTH_TRUSTED_PROXY_COUNT = env.int("PROXY_COUNT", default=0)
if PROXY_COUNT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
_MODELS = read_model_settings(env)
OUTBOUND_NETWORKS = _MODELS["OUTBOUND_NETWORKS"]
OUTSIDE_MODEL = _MODELS["OUTSIDE_MODEL"]
REACTION_BACKEND = _MODELS["REACTION_BACKEND"]
REACTION_ENCODER = _MODELS["REACTION_ENCODER"]
# The variables of this process that a manager may hand to an agent, such as OPENAI_API_KEY.
AGENT_VARIABLES = [name.strip() for name in env.list("AGENT_VARIABLES", default=[])]
# Where a manager may point a repository, in place of uploading a bundle.
REPOSITORY_FOLDERS = [name.strip() for name in env.list("REPOSITORY_FOLDERS", default=[]) if name.strip()]

MEGABYTE = 1_000_000
MAX_TRACE_BYTES = env.int("MAX_TRACE_MB", default=200) * MEGABYTE
MAX_UNPACKED_BYTES = env.int("MAX_UNPACKED_MB", default=500) * MEGABYTE
MAX_TRACE_STEPS = env.int("MAX_TRACE_STEPS", default=50_000)
MAX_JSON_DEPTH = env.int("MAX_JSON_DEPTH", default=200)
MAX_TABLE_BYTES = env.int("MAX_TABLE_MB", default=200) * MEGABYTE
MAX_TABLE_ROWS = env.int("MAX_TABLE_ROWS", default=1_000_000)
MAX_REASON_CHARACTERS = env.int("MAX_REASON_CHARACTERS", default=20_000)
MAX_PROMPT_CHARACTERS = env.int("MAX_PROMPT_CHARACTERS", default=200_000)
MAX_ATTACHMENT_BYTES = env.int("MAX_ATTACHMENT_MB", default=5) * MEGABYTE
MAX_SNAPSHOT_BYTES = env.int("MAX_SNAPSHOT_MB", default=200) * MEGABYTE
MAX_REQUEST_BYTES = max(MAX_TRACE_BYTES, MAX_TABLE_BYTES) + 3 * MAX_ATTACHMENT_BYTES
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * MEGABYTE
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
READS_BEFORE_FLAG = env.int("READS_BEFORE_FLAG", default=150)
CURRENCY = env.str("CURRENCY", default="USD")

# From the bottom layer up: subscribers to an event run in this order.
INSTALLED_APPS = [
    "core",
    "compliance",
    "experts",
    "traces",
    "tasks",
    "scoring",
    "qa",
    "analytics",
    "releases",
    "harness",
    "jurybox",
    "jurybox.admin_config.AdminConfig",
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
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "guardian",
    "rest_framework",
]

MIDDLEWARE = [
    "jurybox.monitoring.Probes",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "jurybox.monitoring.Observed",
    "csp.middleware.CSPMiddleware",
    "core.middleware.RequestLimits",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "compliance.middleware.PrivateResponses",
    "compliance.middleware.UserTimeZone",
    "core.middleware.RefusalPages",
]

ROOT_URLCONF = "jurybox.urls"
WSGI_APPLICATION = "jurybox.wsgi.application"
FORM_RENDERER = "core.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSET_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "jurybox.navigation.page_context",
            ],
        },
    }
]

DATABASES = {"default": env.db_url_config(env.str("DATABASE_URL", default="") or "sqlite://:memory:")}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["NAME"] = DATA_DIR / "jurybox.sqlite3"
    # IMMEDIATE takes the write lock as a transaction begins, which stands in for row locks.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CACHES = {"default": env.cache_url_config("locmemcache://")}
if not EMBEDDED:
    CACHES["default"] = {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}

_PRIVATE_FILES = {"file_permissions_mode": 0o600, "directory_permissions_mode": 0o700}
STORAGES = {
    "default": {
        "BACKEND": "core.files.LocalStorage",
        "OPTIONS": {"location": DATA_DIR / "files", **_PRIVATE_FILES},
    },
    # Uploads wait here unredacted, so it is kept apart from everything that is backed up.
    "inbox": {
        "BACKEND": "core.files.LocalStorage",
        "OPTIONS": {"location": DATA_DIR / "inbox", **_PRIVATE_FILES},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    **bucket_settings(env),
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSET_DIR / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "compliance.User"
AUTHENTICATION_BACKENDS = [
    "allauth.account.auth_backends.AuthenticationBackend",
    "guardian.backends.ObjectPermissionBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
ANONYMOUS_USER_NAME = None
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "compliance.sign_in.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Jurybox] "
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
MFA_ADAPTER = "compliance.sign_in.adapters.SecondFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Jurybox"
MFA_TOTP_TOLERANCE = 1  # a phone's clock may be half a minute out
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_ALLOW_UNVERIFIED_EMAIL = True  # User.email_is_trusted is our record of that
SOCIALACCOUNT_ADAPTER = "compliance.sign_in.oidc.OidcAdapter"
SOCIALACCOUNT_LOGIN_ON_GET = True  # the CSP lets no form end at another site
_OIDC = read_oidc_settings(env)
SOCIALACCOUNT_PROVIDERS = _OIDC["SOCIALACCOUNT_PROVIDERS"]
OIDC_NAME = _OIDC["OIDC_NAME"]
OIDC_ONLY_DOMAINS = _OIDC["OIDC_ONLY_DOMAINS"]
RESTRICTED_GRANT_DAYS = env.int("RESTRICTED_GRANT_DAYS", default=90)

HAS_MAIL_SERVER = bool(env.str("EMAIL_URL", default=""))
globals().update(env.email_url_config(env.str("EMAIL_URL", default="") or "dummymail://"))
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", default="jurybox@localhost")
EMAIL_TIMEOUT = 30

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "object-src": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["compliance.api_auth.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["compliance.api_auth.HasScope"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_THROTTLE_CLASSES": ["compliance.api_auth.TokenThrottle"],
    "DEFAULT_PARSER_CLASSES": ["core.api.BoundedJSONParser"],
    "DEFAULT_SCHEMA_CLASS": "compliance.api_schema.Schema",
    "DEFAULT_METADATA_CLASS": None,
    "URL_FORMAT_OVERRIDE": None,
    "UNICODE_JSON": False,  # an error may quote half of a surrogate pair, which UTF-8 cannot hold
    "EXCEPTION_HANDLER": "core.api.error_response",
}
API_REQUESTS_PER_MINUTE = env.int("API_REQUESTS_PER_MINUTE", default=3000)
SPECTACULAR_SETTINGS = {
    "TITLE": "Jurybox API",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    # Each list of choices stays in its own field, so that no two fields called `status` need a name of their own.
    "POSTPROCESSING_HOOKS": [],
    "DESCRIPTION": (
        "Make a token on your account page, under API tokens, and send it as `Authorization: Bearer TOKEN`. "
        "Lists come in pages: follow `next` until it is null. Unknown filters and fields are refused. "
        "Send an `Idempotency-Key` with a POST to make it safe to repeat."
    ),
}

CELERY_BROKER_URL = REDIS_URL or "memory://"
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_TIME_LIMIT = 3 * 3600
CELERY_TASK_PUBLISH_RETRY = False  # the sweep sends again whatever Redis missed
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BROKER_TRANSPORT_OPTIONS = {"visibility_timeout": 4 * 3600}  # above the time limit, or long jobs run twice
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # keeps no file that a crash could damage
CELERY_BEAT_SCHEDULE = {"sweep": {"task": "core.jobs.sweep", "schedule": 2.0, "options": {"expires": 10}}}

LANGUAGE_CODE = "en"
TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "jurybox.formats"

METRICS_TOKEN = env.str("METRICS_TOKEN", default="")
_LOG_FORMAT = env.str("LOG_FORMAT", default="").lower() or ("text" if EMBEDDED else "json")
_LOG_LEVEL = env.str("LOG_LEVEL", default="").upper() or ("WARNING" if EMBEDDED else "INFO")
if _LOG_FORMAT not in ("text", "json") or _LOG_LEVEL not in ("INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured("JURYBOX_LOG_FORMAT is text or json, and JURYBOX_LOG_LEVEL is info, warning or error.")
LOGGING = logging_settings(as_json=_LOG_FORMAT == "json", level=_LOG_LEVEL, debug=DEBUG)
