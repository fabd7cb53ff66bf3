"""The embedded server on a small disk of its own, which the test fills. It also holds the temporary files."""

import os
from contextlib import suppress
from pathlib import Path

import pytest

from releases.archive.verification import verify_archive
from tests.faults.expert_client import SimulatedExpert, send
from tests.faults.servers import MEGABYTE, Embedded, as_browser, as_script, finished, own_run, read_run, upload
from tests.jurybox.installation import ROOT

pytestmark = pytest.mark.bubblewrap
TRACE = (ROOT / "examples/traces/atif.json").read_bytes()


class SmallDisk(Embedded):
    def __init__(self, folder, seeded):
        folder.mkdir()
        mount = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--size", 48 * 2**20, "--tmpfs", folder]
        script = 'cp -R "$0"/. "$JURYBOX_DATA_DIR" && mkdir "$TMPDIR" && echo $$ > "$JURYBOX_DATA_DIR.pid" && exec "$@"'
        super().__init__(folder, [*mount, "sh", "-c", script, seeded])
        self.env["TMPDIR"] = str(folder / "tmp")

    @property
    def disk(self):
        """The folder as the server sees it."""
        return Path(f"/proc/{self.folder.with_suffix('.pid').read_text().strip()}/root{self.folder}")

    def leave_free(self, size):
        with (self.disk / "ballast").open("wb", buffering=0) as ballast:
            with suppress(OSError):
                for _ in range(50):
                    ballast.write(bytes(2**20))
            ballast.truncate(max(0, ballast.tell() - size))

    def make_room(self):
        (self.disk / "ballast").unlink()

    def files(self):
        folders = (self.disk / name for name in ("files", "inbox", "builds", "tmp"))
        return [name for folder in folders for _, _, names in os.walk(folder) for name in names]


@pytest.fixture(scope="module")
def server(world, tmp_path_factory):
    with SmallDisk(tmp_path_factory.mktemp("small") / "disk", world.folder) as server:
        yield server


# The web server holds a small request in memory, and a large one in a temporary file.
@pytest.mark.parametrize("size", [400_000, 5 * MEGABYTE])
def test_an_upload_is_refused_whole_and_then_accepted(server, world, size):
    before, chunks = server.files(), [TRACE, b" " * size]
    page = f"/expert/assignments/{world.ownership}/runs/1/trace/"
    server.leave_free(200_000)

    by_script = upload(server.url, own_run(world), as_script(world.owner), "trace", chunks)
    by_browser = upload(server.url, page, as_browser(world.owner_session), "trace", chunks)

    assert by_script.status == 503 and "disk is full" in by_script.json()["error"]["message"]
    assert by_browser.status == 503 and b"disk is full" in by_browser.content
    assert server.files() == before
    server.make_room()
    assert upload(server.url, own_run(world), as_script(world.owner), "trace", chunks).status in (200, 202)
    assert read_run(server.url, world)["trace"]["steps"]


def test_a_release_fails_in_words_leaves_no_file_and_can_be_signed_again(server, world, tmp_path):
    def build():
        signed = send(server.url, "POST", "/api/v1/releases/", {"round": world.round_to_release}, headers)
        path = f"/api/v1/releases/{signed.json()['id']}/"
        release = finished(server.url, world.manager, path, lambda release: release["status"] != "building")
        return release, send(server.url, "GET", f"{path}download/", headers=headers)

    headers, before = as_script(world.manager), server.files()
    server.leave_free(1_500_000)

    release, download = build()

    assert (release["status"], download.status) == ("failed", 404) and "disk is full" in release["end_reason"]
    assert set(server.files()) <= set(before)
    server.make_room()
    (path := tmp_path / "release.zip").write_bytes(build()[1].content)
    assert verify_archive(path).problems == []


def test_a_submit_is_refused_its_draft_stays_and_it_goes_through_later(server, world):
    """SQLite's log may have room left inside it, so submits go on until one does not fit."""
    experts = [SimulatedExpert([server.url], token) for token in world.experts]
    waiting = []
    for expert in experts:
        answers = expert.fill_in(assignment := expert.claim())
        answers["runs"]["A"]["reason"] = answers["comment"] * 200
        expert.call("PUT", f"assignments/{assignment}/draft/", {"revision": 0, "answers": answers})
        waiting.append((expert, assignment, answers))
    server.leave_free(0)

    for expert, assignment, answers in waiting:
        path = f"assignments/{assignment}/"
        reply = send(server.url, "POST", f"/api/v1/{path}submit/", {"answers": answers}, as_script(expert.token))
        if reply.status != 201:
            break

    assert reply.status == 503 and "disk is full" in reply.json()["error"]["message"]
    server.make_room()
    assert expert.call("GET", path)["status"] == "held"
    assert expert.call("GET", f"{path}draft/")["answers"]["comment"] == answers["comment"]
    assert expert.submit(assignment, answers)["revision"] == 1
