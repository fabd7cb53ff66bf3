import secrets

import environ
import pytest
from django.core.exceptions import ImproperlyConfigured

from jurybox.safety import unsafe_settings
from jurybox.storage_settings import bucket_settings
from tests.jurybox.installation import environment, run

KEY = secrets.token_urlsafe(50)
PUBLIC = {"BASE_URL": "https://jurybox.example.com", "PROXY_COUNT": 1, "SECRET_KEY": KEY}
PRODUCTION = PUBLIC | {"REDIS_URL": "redis://:a-password@127.0.0.1:1/0"}


@pytest.fixture
def problems(settings, monkeypatch):
    def with_settings(engine="postgresql", **values):
        monkeypatch.setitem(settings.DATABASES["default"], "ENGINE", f"django.db.backends.{engine}")
        for name, value in (PRODUCTION | values).items():
            setattr(settings, name, value)
        settings.EMBEDDED = not settings.REDIS_URL
        return list(unsafe_settings())

    return with_settings


@pytest.mark.parametrize(
    ("change", "variable"),
    [
        ({"DEBUG": True}, "DEBUG"),
        ({"DEBUG": True, "REDIS_URL": ""}, "DEBUG"),
        ({"SECRET_KEY": KEY[:30]}, "SECRET_KEY"),
        ({"SECRET_KEY": "ab" * 40}, "SECRET_KEY"),
        ({"BASE_URL": "http://jurybox.example.com"}, "BASE_URL"),
        ({"BASE_URL": "http://192.0.2.7:8000", "REDIS_URL": ""}, "BASE_URL"),
        ({"BASE_URL": "jurybox.example.com"}, "BASE_URL"),
        ({"BASE_URL": "https://example.com/jurybox"}, "BASE_URL"),
        ({"PROXY_COUNT": 0}, "PROXY_COUNT"),
        ({"engine": "sqlite3"}, "DATABASE_URL"),
        ({"engine": "mysql", "REDIS_URL": ""}, "DATABASE_URL"),
        ({"REDIS_URL": "redis://127.0.0.1/0"}, "REDIS_URL"),
        ({"REDIS_URL": "redis://redis.example.com/0", "BASE_URL": "http://localhost"}, "REDIS_URL"),
        ({"METRICS_TOKEN": "secret"}, "METRICS_TOKEN"),
        ({"EMAIL_BACKEND": "django.core.mail.backends.console.EmailBackend"}, "EMAIL_URL"),
    ],
)
def test_each_unsafe_setting_names_its_variable(problems, change, variable):
    (problem,) = problems(**change)

    assert f"JURYBOX_{variable}" in problem


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::1]"])
def test_a_trial_on_loopback_needs_no_proxy_or_redis_password(problems, host):
    assert problems(BASE_URL=f"http://{host}:8000", PROXY_COUNT=0, REDIS_URL=f"redis://{host}/0") == []


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"S3_ENDPOINT": "http://127.0.0.1:1"}, "also set JURYBOX_S3_URL"),
        ({"S3_URL": "https://s3.example.com/bucket"}, "looks like s3://"),
        ({"S3_URL": "s3://key:secret@bucket"}, "looks like s3://"),
        ({"S3_URL": "s3://bucket", "S3_ACCESS_KEY": "made-up"}, "or neither"),
    ],
)
@pytest.mark.services
def test_half_an_s3_setting_is_refused(variables, cause):
    env = environ.Env()
    env.ENVIRON = variables

    with pytest.raises(ImproperlyConfigured, match=cause):
        bucket_settings(env)


@pytest.mark.slow
def test_djangos_deployment_check_is_clean(tmp_path):
    env = environment(tmp_path, **PRODUCTION, DATABASE_URL="postgres://jurybox@127.0.0.1:1/jurybox")

    checked = run(env, "manage", "check", "--deploy", "--fail-level", "INFO")

    assert (checked.stdout, checked.stderr) == ("System check identified no issues (0 silenced).\n", "")


@pytest.mark.slow
def test_a_worker_lists_everything_that_is_unsafe_and_does_not_start(tmp_path):
    refused = run(environment(tmp_path, **PRODUCTION | {"SECRET_KEY": "short"}, DEBUG=1), "worker")

    assert refused.returncode == 2 and "Traceback" not in refused.stderr
    assert all(f"JURYBOX_{name}" in refused.stderr for name in ("DATABASE_URL", "DEBUG", "SECRET_KEY"))
