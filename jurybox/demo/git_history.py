"""Writes a git bundle without git, which the demo may not have."""

import hashlib
import struct
import zlib
from collections.abc import Mapping

_KINDS = {"commit": 1, "tree": 2, "blob": 3}
_FIRST_SECOND, _DAY = 1_780_000_000, 86_400


class History:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self._objects: dict[bytes, bytes] = {}
        self._commits: list[str] = []

    def commit(self, message: str, files: Mapping[str, str]) -> str:
        self.files |= files
        who = f"Simulated <demo@example.com> {_FIRST_SECOND + _DAY * len(self._commits)} +0000"
        parent = "".join(f"parent {commit}\n" for commit in self._commits[-1:])
        text = f"tree {self._tree(self.files).hex()}\n{parent}author {who}\ncommitter {who}\n\n{message}\n"
        self._commits.append(self._add("commit", text.encode()).hex())
        return self._commits[-1]

    def bundle(self) -> bytes:
        pack = b"PACK" + struct.pack(">II", 2, len(self._objects)) + b"".join(self._objects.values())
        head = f"# v2 git bundle\n{self._commits[-1]} refs/heads/main\n\n".encode()
        return head + pack + hashlib.sha1(pack, usedforsecurity=False).digest()

    def _tree(self, files: Mapping[str, str]) -> bytes:
        entries = []
        for name in sorted({"".join(path.partition("/")[:2]) for path in files}):
            if name.endswith("/"):
                inside = {path.removeprefix(name): text for path, text in files.items() if path.startswith(name)}
                entries.append(f"40000 {name[:-1]}\0".encode() + self._tree(inside))
            else:
                entries.append(f"100644 {name}\0".encode() + self._add("blob", files[name].encode()))
        return self._add("tree", b"".join(entries))

    def _add(self, kind: str, content: bytes) -> bytes:
        name = hashlib.sha1(f"{kind} {len(content)}\0".encode() + content, usedforsecurity=False).digest()
        header, size = [_KINDS[kind] << 4 | len(content) & 15], len(content) >> 4
        while size:
            header[-1] |= 128
            header.append(size & 127)
            size >>= 7
        self._objects[name] = bytes(header) + zlib.compress(content)
        return name
