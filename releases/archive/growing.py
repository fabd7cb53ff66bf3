"""A file of the archive, hashed and compressed as it is written, so that many can grow side by side."""

import hashlib
import io
import shutil
import zipfile
from pathlib import Path
from typing import Any

from isal import isal_zlib  # zlib's format, several times faster


class GrowingFile(io.RawIOBase):
    def __init__(self, draft: Path) -> None:
        self.digest, self.size, self._crc = hashlib.sha256(), 0, 0
        self._draft, self._file = draft, draft.open("w+b")
        self._compressor = isal_zlib.compressobj(wbits=-isal_zlib.MAX_WBITS)

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.size

    def write(self, data: Any) -> int:
        self.digest.update(data)
        self._crc = isal_zlib.crc32(data, self._crc)
        self._file.write(self._compressor.compress(data))
        self.size += len(data)
        return len(data)

    def close(self) -> None:
        super().close()
        self._file.close()

    def move_into(self, archive: zipfile.ZipFile, path: str) -> None:
        """zipfile has no call that adds data which is already compressed, so this keeps its books for it."""
        self._file.write(self._compressor.flush())
        member = zipfile.ZipInfo(path)
        member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o600 << 16
        member.CRC, member.file_size, member.compress_size = self._crc, self.size, self._file.tell()
        target: Any = archive.fp
        member.header_offset = target.seek(archive.start_dir)
        target.write(member.FileHeader())
        self._file.seek(0)
        shutil.copyfileobj(self._file, target, 1 << 20)
        archive.start_dir = target.tell()
        archive.filelist.append(member)
        archive.NameToInfo[path] = member
        self.close()
        self._draft.unlink()
