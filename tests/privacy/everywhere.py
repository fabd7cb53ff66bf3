"""Looks for a text in every column of every table and in every stored file. It knows nothing of the inventory."""

import gzip
import io
import zipfile
import zlib
from contextlib import suppress

from django.core.files.storage import default_storage
from django.db import connection


def _unpacked(data):
    if data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return b"".join(_unpacked(archive.read(name)) for name in archive.namelist())
    with suppress(OSError, zlib.error):
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else zlib.decompress(data)
    return data


def stored_files(folder=""):
    folders, files = default_storage.listdir(folder) if default_storage.exists(folder or ".") else ([], [])
    return [f"{folder}{name}" for name in files] + [name for sub in folders for name in stored_files(f"{folder}{sub}/")]


def places_of(text):
    found, wanted = set(), text.lower()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            columns = [column[0] for column in cursor.description]
            for row in cursor.fetchall():
                for column, value in zip(columns, row, strict=True):
                    is_binary = isinstance(value, bytes | memoryview)
                    if (
                        wanted
                        in (_unpacked(bytes(value)).decode(errors="replace") if is_binary else str(value)).lower()
                    ):
                        found.add(f"{table}.{column}")
    for name in stored_files():
        with default_storage.open(name) as file:
            if wanted.encode() in _unpacked(file.read()).lower():
                found.add(f"file {name}")
    return found
