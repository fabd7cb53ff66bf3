"""Checks an archive offline. It is read in place, and no file is unpacked unless the signed manifest gives its size."""

import hashlib
import json
import lzma
import math
import zipfile
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from core.errors import RuleError
from releases.archive import layout, signing
from releases.archive.agreement import Ratings
from releases.archive.writer import seal_of

MAX_MANIFEST_BYTES = 20_000_000
ALPHA_TOLERANCE = 1e-9
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError, OverflowError)


@dataclass
class Verification:
    key_is_trusted: bool
    key_fingerprint: str | None = None
    is_repacked: bool = False  # its files are checked, but another tool made the ZIP around them
    release: dict[str, Any] | None = None
    bundle: dict[str, Any] | None = None
    audit_head: dict[str, Any] | None = None
    files: int = 0
    agreement: dict[str, dict[str, Any]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def verify_archive(path: Path, trusted_key: Ed25519PublicKey | None = None) -> Verification:
    found = Verification(key_is_trusted=trusted_key is not None)
    with path.open("rb") as file:
        if file.read(2) != b"PK" and not zipfile.is_zipfile(file):
            raise RuleError("This is not a ZIP file. Give the release as it was downloaded.")
        try:
            with zipfile.ZipFile(file) as archive:
                if manifest := _signed_manifest(archive, trusted_key, found):
                    is_bundle = manifest["format"] == layout.BUNDLE_FORMAT
                    found.bundle = manifest["bundle"] if is_bundle else None
                    found.release, found.audit_head = None if is_bundle else manifest["release"], manifest["audit_head"]
                    _check_files(archive, manifest["files"], found)
                if not found.problems and found.bundle is None:
                    _check_alpha(archive, found)
                comment = archive.comment
        except _DAMAGE:
            found.problems.append("The ZIP is damaged or incomplete. Download it again.")
        except (KeyError, TypeError, AttributeError):
            found.problems.append("The signed files are not laid out as a release's are.")
        else:
            file.seek(max(file.seek(0, 2) - layout.SEAL_LENGTH, 0))
            found.is_repacked = not comment and not file.read().startswith(layout.SEAL_PREFIX)
            if not (found.problems or found.is_repacked) and (seal_of(file) != comment or file.read() != comment):
                found.problems.append("The ZIP was changed between its files.")
    return found


def _signed_manifest(archive: zipfile.ZipFile, key: Ed25519PublicKey | None, found: Verification) -> Any:
    content = {}
    for name in (layout.MANIFEST, layout.SIGNATURE, layout.PUBLIC_KEY):
        if name not in archive.namelist():
            found.problems.append(f"{name} is missing.")
        elif archive.getinfo(name).file_size > MAX_MANIFEST_BYTES:
            found.problems.append(f"{name} is too large to be genuine.")
        else:
            with archive.open(name) as member:
                content[name] = member.read(MAX_MANIFEST_BYTES)
    if found.problems:
        return None
    try:
        key = key or signing.read_public_key(content[layout.PUBLIC_KEY])
    except RuleError:
        found.problems.append(f"{layout.PUBLIC_KEY} was changed.")
        return None
    found.key_fingerprint = signing.fingerprint(key)
    if not signing.is_signed_by(key, content[layout.SIGNATURE], content[layout.MANIFEST]):
        found.problems.append(f"The signature does not match: {layout.MANIFEST} was changed, or another key signed it.")
        return None
    manifest = json.loads(content[layout.MANIFEST])
    if (
        manifest["format"] not in (layout.FORMAT, layout.BUNDLE_FORMAT)
        or manifest["format_version"] != layout.FORMAT_VERSION
    ):
        raise RuleError(f"This Jurybox reads release format {layout.FORMAT_VERSION}. Upgrade it to check this release.")
    return manifest


def _check_files(archive: zipfile.ZipFile, listed: dict[str, Any], found: Verification) -> None:
    # Other tools add empty entries for folders when they pack the same files again.
    present = Counter(entry.filename for entry in archive.infolist() if entry.file_size or not entry.is_dir())
    found.problems += [f"{name} is there {count} times." for name, count in present.items() if count > 1]
    unlisted = present.keys() - listed.keys() - {layout.MANIFEST, layout.SIGNATURE}
    found.problems += [f"{name} was added." for name in sorted(unlisted)]
    for name, file in listed.items():
        if name not in present:
            found.problems.append(f"{name} is missing.")
        elif archive.getinfo(name).file_size != file["size"] or _sha256(archive, name) != file["sha256"]:
            found.problems.append(f"{name} was changed.")
    found.files = len(listed)


def _sha256(archive: zipfile.ZipFile, name: str) -> str | None:
    try:
        with archive.open(name) as member:
            return hashlib.file_digest(member, "sha256").hexdigest()  # type: ignore[call-overload]
    except _DAMAGE:
        return None


def _check_alpha(archive: zipfile.ZipFile, found: Verification) -> None:
    ratings = Ratings()
    with archive.open(layout.table_path("scores")) as lines:
        ratings.add(map(json.loads, lines))
    for dimension, stated in json.loads(archive.read(layout.QUALITY))["agreement"].items():
        again = found.agreement[dimension] = ratings.alpha(dimension) | {"stated_alpha": stated["alpha"]}
        if not is_same_alpha(again["alpha"], stated["alpha"]) or again["items"] != stated["items"]:
            found.problems.append(f"The alpha stated for {dimension} does not follow from the scores.")


def is_same_alpha(one: float | None, other: float | None) -> bool:
    return one == other if one is None or other is None else math.isclose(one, other, abs_tol=ALPHA_TOLERANCE)
