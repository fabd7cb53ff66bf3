import csv
import io
import json
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jurybox.privacy import secret as secrets
from jurybox.privacy.secret import Secret, UnreadableError

MARK = "[REDACTED:marked]"
KEY = "first-line-of-key\nsecond-line"


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("member", content)
    return file.getvalue()


def tarred(content):
    file, member = io.BytesIO(), tarfile.TarInfo("member")
    member.size = len(content)
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def is_in_file(secret, content):
    return Secret(secret).is_in_file(io.BytesIO(content))


@pytest.mark.parametrize(
    ("secret", "text", "expected"),
    [
        ("hunter2-hunter2", "a hunter2-hunter2 b", f"a {MARK} b"),
        ("hunter2-hunter2", "a \x1b[31mhunter2\x1b[0m-hunter2", f"a {MARK}"),
        ("hunter2-hunter2", "Log in with hunter2-hu…", f"Log in with {MARK}…"),
        ("hunter2-hunter2", "\x1b[31mHunter2-hunter2 hunter2…", "\x1b[31mHunter2-hunter2 hunter2…"),
        ("p@ss/word!", "db://me:p%40ss%2Fword%21@host", f"db://me:{MARK}@host"),
        (KEY, "@@ -0,0 +1,2 @@\n+first-line-of-key\r\n+second-line\n", f"@@ -0,0 +1,2 @@\n+{MARK}\r\n+{MARK}\n"),
        (KEY, json.dumps(KEY), f'"{MARK}"'),
    ],
)
def test_it_is_removed_in_the_forms_that_tools_give_it(secret, text, expected):
    assert Secret(secret).removed_from(text) == expected


@given(st.text("ab\"\\'é密 \n$(", min_size=8, max_size=20).map(lambda middle: f"x{middle}y"))
def test_it_is_found_in_json_and_csv(text):
    secret, cell = Secret(text), io.StringIO()
    csv.writer(cell).writerow([text])
    for form in (text, json.dumps(text), json.dumps(json.dumps(text, ensure_ascii=False)), cell.getvalue()):
        assert secret.is_in(form.encode())
        assert "x" not in secret.removed_from(form)


def test_it_is_found_in_archives_within_archives_and_across_chunks(monkeypatch):
    monkeypatch.setattr(secrets, "CHUNK_BYTES", 64)
    for content, holds in [(b"." * 60 + b"hunter2-hunter2", True), (b"." * 200, False)]:
        for packed in (content, zipped(content), tarred(zipped(content)), zipped(tarred(content))):
            assert is_in_file("hunter2-hunter2", packed) is holds


@pytest.mark.parametrize(
    "content", [b"# v2 git bundle\nabc", zipped(b"text")[:-30], tarred(bytes(range(256)) * 9)[:-200]]
)
def test_a_file_that_cannot_be_searched_is_never_called_clean(content):
    with pytest.raises(UnreadableError):
        is_in_file("hunter2-hunter2", content)
