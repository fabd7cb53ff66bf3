"""The demo, as a newcomer meets it: one command, then a sign-in for each role."""

import html
import re
import shutil

import pytest

from tests.jurybox.installation import ROOT, Visitor, environment, free_port, run, running

pytestmark = pytest.mark.slow


@pytest.fixture
def demo(tmp_path_factory):
    folder, traces, port = tmp_path_factory.mktemp("demo"), tmp_path_factory.mktemp("traces"), free_port()
    shutil.copy(ROOT / "examples/traces/claude-code.jsonl", traces)
    env = environment(folder)
    with running(env, "demo", "--port", port, "--traces", traces) as server:
        printed = ""
        while "Serving at" not in printed:
            line = server.stdout.readline()
            assert line, f"The demo stopped after: {printed}"
            printed += line
        yield env, port, printed


def test_each_role_can_open_its_pages_and_each_release_verifies(demo):
    env, port, printed = demo
    sign_ins = re.findall(r"^  (\w+) +(\S+@example\.com) +(\S+)$", printed, re.MULTILINE)
    assert {"manager", "expert", "client", "auditor"} <= {role.lower() for role, _, _ in sign_ins}

    for role, email, password in sign_ins:
        visitor = Visitor(port)
        home = visitor.submit("/accounts/login/", login=email, password=password)
        assert "/accounts/login/" not in visitor.address, role
        assert "simulated" in home.lower(), role
        assert email != "expert@example.com" or "Your traces" in home
        for link in set(re.findall(r'<a [^>]*href="(/[^"#]*)"', home)):
            assert visitor.get(html.unescape(link)), link

    paths = re.findall(r"^  (\S+\.zip)$", printed, re.MULTILINE)
    assert paths
    assert [run(env, "verify", path).returncode for path in paths] == [0] * len(paths)
