import logging
import os
import uuid

import environ
import pytest

from jurybox.storage_settings import bucket_settings


@pytest.fixture(scope="session")
def _s3_server():
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def bucket(_s3_server, monkeypatch):
    """The variables for a new bucket on a local S3 server. With these keys and this address, nothing else is asked."""
    import boto3

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    name, keys = uuid.uuid4().hex, {"aws_access_key_id": "made-up", "aws_secret_access_key": "made-up-too"}
    boto3.client("s3", "us-east-1", endpoint_url=_s3_server, **keys).create_bucket(Bucket=name)
    return {
        "S3_URL": f"s3://{name}/jurybox",
        "S3_ENDPOINT": _s3_server,
        "S3_REGION": "us-east-1",
        "S3_ACCESS_KEY": "made-up",
        "S3_SECRET_KEY": "made-up-too",
    }


@pytest.fixture
def use_s3(bucket, settings):
    """Store this process's files in the bucket. Call it again to change a variable."""

    def use(**changes):
        env = environ.Env()
        env.ENVIRON = bucket | changes
        settings.STORAGES = settings.STORAGES | bucket_settings(env)

    use()
    return use
