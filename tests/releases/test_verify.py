"""`jurybox verify`, on a real release and on damaged copies of it."""

import io
import json
import random
import zipfile
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from jurybox.cli import main
from releases.archive import layout
from releases.archive.verification import verify_archive
from releases.archive.writer import writing_archive
from tests.releases.rounds import content_of


@pytest.fixture
def verify(tmp_path, monkeypatch, capsys):
    def run(content, *options, key=None):
        (path := tmp_path / "copy.zip").write_bytes(content)
        if key:
            (tmp_path / "key.pem").write_bytes(key)
            options += ("--key", str(tmp_path / "key.pem"))
        monkeypatch.setattr("sys.argv", ["jurybox", "verify", str(path), *options])
        with pytest.raises(SystemExit) as ended:
            main()
        stdout, stderr = capsys.readouterr()
        return SimpleNamespace(exit_code=ended.value.code, stdout=stdout, stderr=stderr)

    return run


def packed(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def signed_by_another(files, folder):
    """What someone could make with this very code and a key of their own."""
    facts = {name: json.loads(files[layout.MANIFEST])[name] for name in ("release", "audit_head")}
    with writing_archive(folder) as writer:
        for name in files.keys() - {layout.MANIFEST, layout.SIGNATURE, layout.PUBLIC_KEY, layout.CHECKSUMS}:
            writer.add(name, files[name])
        writer.sign_and_close(facts, Ed25519PrivateKey.generate())
    return writer.path.read_bytes()


def test_it_says_whether_the_key_was_trusted(world, verify):
    content = content_of(world.release)
    alone, trusted = verify(content), verify(content, key=world.release.archive.key.public_pem.encode())

    assert (alone.exit_code, trusted.exit_code) == (0, 0)
    assert "only against the archive's own key" in alone.stdout
    assert "trusted key" in trusted.stdout


def test_it_recomputes_the_alpha_that_the_gate_found(world, verify):
    found = json.loads(verify(content_of(world.release), "--json").stdout)
    figures = world.release.gate_result.figures["agreement"]
    assert found["verified"]
    assert {key: row["alpha"] for key, row in found["agreement"].items()} == {
        figure["key"]: figure["alpha"]["estimate"] for figure in figures if figure["kind"] == "dimension"
    }


def test_any_changed_byte_fails(world, tmp_path):
    content, path = content_of(world.release), tmp_path / "copy.zip"
    ends = [*range(2, 45), *range(len(content) - 110, len(content))]
    changes = [(place, content[place] ^ 1) for place in ends + random.Random(1).sample(range(len(content)), 150)]
    changes.append((len(content) - layout.SEAL_LENGTH - 2, 0))  # the comment's length, as if it had no seal
    for place, value in changes:
        path.write_bytes(content[:place] + bytes([value]) + content[place + 1 :])
        assert verify_archive(path).problems, place


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (
            lambda files: files.update({"data/scores.jsonl": b" " + files["data/scores.jsonl"][1:]}),
            "scores.jsonl was changed",
        ),
        (lambda files: files.pop("data/verdicts.jsonl"), "data/verdicts.jsonl is missing"),
        (lambda files: files.update({"extra\x1b[2J.txt": b""}), "was added"),
        (lambda files: files.update({"manifest.json": files["manifest.json"] + b" "}), "signature does not match"),
        (lambda files: files.pop("manifest.sig"), "manifest.sig is missing"),
    ],
)
def test_a_changed_missing_or_added_file_fails_by_name(world, verify, change, problem):
    change(world.files)
    result = verify(packed(world.files))
    assert result.exit_code == 1
    assert problem in result.stdout
    assert "\x1b" not in result.stdout


def test_the_same_files_in_another_zip_pass_with_a_note(world, verify):
    result = verify(packed(world.files))
    assert result.exit_code == 0
    assert "new ZIP" in result.stdout


def test_a_forgery_fails_against_the_portals_key(world, verify, tmp_path):
    forged = signed_by_another(world.files, tmp_path)
    assert verify(forged).exit_code == 0
    assert verify(forged, key=world.files[layout.PUBLIC_KEY]).exit_code == 1


def test_a_stated_alpha_that_the_rows_do_not_give_fails(world, verify, tmp_path):
    scores = world.files["data/scores.jsonl"].replace(b'"value":5', b'"value":1', 1)
    result = verify(signed_by_another(world.files | {"data/scores.jsonl": scores}, tmp_path))
    assert result.exit_code == 1
    assert "does not follow from the scores" in result.stdout


def test_a_download_that_was_cut_short_fails(world, verify):
    result = verify(content_of(world.release)[:-500])
    assert result.exit_code == 1
    assert "Download it again" in result.stdout


def test_a_wrong_file_or_key_is_bad_input(world, verify):
    for result in (verify(b"<html>Sign in</html>"), verify(b""), verify(content_of(world.release), key=b"no key")):
        assert result.exit_code == 2
        assert result.stderr.startswith("Error: ")
