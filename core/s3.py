"""Storage in an S3 bucket. It needs the `s3` extra."""

import io
import os
import tempfile
import threading
from typing import Any

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from django.conf import settings
from django.core.files import File
from storages.backends.s3 import S3Storage

FIRST_WINDOW = 256 * 1024
LARGEST_WINDOW = 8 * 1024 * 1024


class Bucket(S3Storage):
    """The library holds a whole object in memory to read any of it. This fetches only the parts that are read."""

    def __init__(self, **options: Any) -> None:
        config = Config(
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard", "total_max_attempts": 3},
            # Many S3 servers other than Amazon's refuse the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        super().__init__(
            client_config=config,
            transfer_config=TransferConfig(max_concurrency=4),
            file_overwrite=False,
            # A guessed type would mark a .tar.gz as encoded, and some servers then send it unpacked.
            object_parameters={"ContentType": "application/octet-stream"},
            **options,
        )
        os.register_at_fork(after_in_child=self._forget_connections)

    def _forget_connections(self) -> None:
        self._bucket, self._connections = None, threading.local()

    def _open(self, name: str, mode: str = "rb") -> File:
        if mode != "rb":
            raise ValueError("A stored file is only read, and as bytes.")
        return File(self._reader(super()._open(name, mode).obj), name)

    def _reader(self, stored: Any) -> Any:
        return io.BufferedReader(_Ranges(stored))

    def problem(self) -> str | None:
        try:
            self.bucket.meta.client.head_bucket(Bucket=self.bucket_name)
        except NoCredentialsError:
            return "There are no credentials for S3. Set JURYBOX_S3_ACCESS_KEY and JURYBOX_S3_SECRET_KEY."
        except BotoCoreError as error:
            return f"The S3 server does not answer ({type(error).__name__}). Check JURYBOX_S3_ENDPOINT."
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] == 404:
                return f"There is no bucket called {self.bucket_name}. Create it, or correct JURYBOX_S3_URL."
            return f"The bucket {self.bucket_name} refuses us. Check JURYBOX_S3_ACCESS_KEY, its secret and the region."
        return None


class Inbox(Bucket):
    """Uploads are read whole, by readers that would take a dropped connection for a damaged file."""

    def _reader(self, stored: Any) -> Any:
        copy = tempfile.TemporaryFile(dir=settings.DATA_DIR)  # noqa: SIM115 (its caller closes it)
        stored.download_fileobj(copy, Config=self.transfer_config)
        copy.seek(0)
        return copy


class _Ranges(io.RawIOBase):
    """An object as a seekable file. Its window doubles while reading goes straight on, and shrinks at a jump."""

    def __init__(self, stored: Any) -> None:
        self._stored, self._size = stored, stored.content_length
        self._position, self._window_start, self._window = 0, 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError("A seek went before the start of the file.")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        offset = self._position - self._window_start
        if not 0 <= offset < len(self._window):
            goes_on = offset == len(self._window)
            self._fetch(max(FIRST_WINDOW, min(2 * offset, LARGEST_WINDOW) if goes_on else 0))
            offset = 0
        part = memoryview(self._window)[offset : offset + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)

    def _fetch(self, length: int) -> None:
        last = min(self._position + length, self._size) - 1
        # Asking the resource would drop what it knows of the object, and cost a further request.
        answer = self._stored.meta.client.get_object(
            Bucket=self._stored.bucket_name,
            Key=self._stored.key,
            Range=f"bytes={self._position}-{last}",
            IfMatch=self._stored.e_tag,
        )
        self._window_start, self._window = self._position, answer["Body"].read()
