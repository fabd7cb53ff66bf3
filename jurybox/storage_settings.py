"""Where files are kept: in the data folder, or in S3."""

from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured


def bucket_settings(env: environ.Env) -> dict[str, Any]:
    """The entries of `STORAGES` that S3 replaces, if any."""
    if not (url := env.str("S3_URL", default="").rstrip("/")):
        if env.str("S3_INBOX_URL", default="") or env.str("S3_ENDPOINT", default=""):
            raise ImproperlyConfigured("To use S3, also set JURYBOX_S3_URL, such as s3://bucket/jurybox.")
        return {}
    if not find_spec("storages") or not find_spec("boto3"):
        raise ImproperlyConfigured('JURYBOX_S3_URL needs more packages. Install Jurybox with its "s3" extra.')
    server = {
        "endpoint_url": env.str("S3_ENDPOINT", default=""),
        "region_name": env.str("S3_REGION", default=""),
        "access_key": env.str("S3_ACCESS_KEY", default=""),
        "secret_key": env.str("S3_SECRET_KEY", default=""),
    }
    if bool(server["access_key"]) != bool(server["secret_key"]):
        raise ImproperlyConfigured("Set both JURYBOX_S3_ACCESS_KEY and JURYBOX_S3_SECRET_KEY, or neither.")
    given = {name: value for name, value in server.items() if value}
    files = _place("S3_URL", url, "files")
    # Old files in the inbox are deleted, so it is always a prefix of our own.
    inbox = _place("S3_INBOX_URL", env.str("S3_INBOX_URL", default="") or url, "inbox")
    return {
        "default": {"BACKEND": "core.s3.Bucket", "OPTIONS": given | files},
        "inbox": {"BACKEND": "core.s3.Inbox", "OPTIONS": given | inbox},
    }


def _place(variable: str, url: str, folder: str) -> dict[str, str]:
    parts = urlsplit(url)
    if parts.scheme != "s3" or not parts.netloc or set("@:") & set(parts.netloc):
        raise ImproperlyConfigured(
            f"JURYBOX_{variable} looks like s3://bucket or s3://bucket/prefix. A server goes in JURYBOX_S3_ENDPOINT."
        )
    return {"bucket_name": parts.netloc, "location": f"{parts.path.strip('/')}/{folder}".lstrip("/")}
