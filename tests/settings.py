"""The real settings on a throw-away data folder. Set JURYBOX_DATABASE_URL to test on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

os.environ["JURYBOX_DATA_DIR"] = tempfile.mkdtemp(prefix="jurybox-test-")
atexit.register(shutil.rmtree, os.environ["JURYBOX_DATA_DIR"], ignore_errors=True)
# Tests run their jobs themselves. Those that start production mode find Redis under another name.
if redis_url := os.environ.pop("JURYBOX_REDIS_URL", ""):
    os.environ["JURYBOX_TEST_REDIS_URL"] = redis_url
for name in ("EMAIL_URL", "S3_URL", "S3_INBOX_URL", "S3_ENDPOINT"):
    os.environ[f"JURYBOX_{name}"] = ""

from jurybox.settings import *  # noqa: F403
from jurybox.settings import DATA_DIR, DATABASES

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # spares each test client a scan of the static files

DATABASES["default"]["CONN_MAX_AGE"] = 0
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, since an in-memory database locks differently.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
