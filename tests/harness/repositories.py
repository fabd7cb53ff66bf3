"""Small git repositories, in Python and in JavaScript, each with one commit of every kind that curation must judge."""

import subprocess
from dataclasses import dataclass

from harness.curation.task import Commands

# The project's own pytest plugins take a second to load.
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"


class Repo:
    def __init__(self, path, files):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")
        self.commit(files)

    def git(self, *words):
        names = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
        variables = {"PATH": "/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.check_output(["git", *names, *words], cwd=self.path, text=True, env=variables).strip()

    def commit(self, files, message="Change"):
        """A value is the content, None to delete the file, or a pair of old and new text."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, tuple):
                assert content[0] in path.read_text()
                content = path.read_text().replace(*content, 1)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def bundle(self):
        self.git("bundle", "create", "-q", ".git/code.bundle", "main")
        return (self.path / ".git/code.bundle").read_bytes()


@dataclass
class History:
    repo: Repo
    commands: Commands
    commits: dict
    fail_to_pass: list
    pass_to_pass: list


PROMPT = "The mean of a list comes out too large. Please fix it."
STATS = """def mean(values):
    return sum(values) / (len(values) - 1)


def largest(values):
    return max(values)
"""
MEAN_FIX = ("sum(values) / (len(values) - 1)", "sum(values) / max(len(values), 1)")
TEST_STATS = "from shop.stats import largest, mean\n\n\ndef test_largest():\n    assert largest([1, 3]) == 3\n"
TEST_MEAN = TEST_STATS + "\n\ndef test_mean():\n    assert mean([1, 3]) == 2\n"
SHOP = {"src/shop/__init__.py": "", "src/shop/stats.py": STATS, "tests/test_stats.py": TEST_STATS}
FIX = {"src/shop/stats.py": MEAN_FIX, "tests/test_stats.py": TEST_MEAN}


def python_history(path):
    def function(name, value):
        return {f"src/shop/{name}.py": f"def {name}():\n    return {value}\n\n\ndef other():\n    return 0\n"}

    def test(name, check):
        imports = f"import os\n\nfrom shop.{name} import {name}, other\n"
        return {f"tests/test_{name}.py": f"{imports}\n\ndef test_{name}():\n    assert {check}\n"}

    repo = Repo(path, SHOP | function("tax", 1) | function("fee", 1) | function("rate", 1) | {"README.md": "Shop\n"})
    commits = {
        "fix": repo.commit(FIX),
        "flaky": repo.commit(function("tax", 2) | test("tax", "tax() == 2 and int(os.environ['JURYBOX_RUN']) % 2")),
        "irrelevant": repo.commit(function("fee", 2) | test("fee", "other() == 0")),
        "documentation": repo.commit({"README.md": "Shop, with sums.\n"}),
        "conflict": repo.commit(function("rate", 2) | test("rate", "rate() >= 2")),
    }
    repo.commit(function("rate", 3))
    tests = ["tests/test_stats.py::test_mean"], ["tests/test_stats.py::test_largest"]
    return History(repo, Commands(PYTEST), commits, *tests)


def javascript_history(path):
    def function(name, value):
        code = f"export function {name}() {{\n  return {value};\n}}\n\nexport function other() {{\n  return 0;\n}}\n"
        return {f"lib/{name}.js": code}

    def test(name, *checks, imports=None):
        lines = ['import assert from "node:assert";', 'import test from "node:test";']
        lines += [f'import {{ {imports or f"{name}, other"} }} from "../lib/{name}.js";']
        lines += [f'test("{title}", () => assert.ok({check}));' for title, check in checks]
        return {f"test/{name}.test.js": "\n".join(lines) + "\n"}

    stats = (
        "export function mean(values) {\n  return sum(values) / (values.length - 1);\n}\n\n"
        "export const sum = (values) => values.reduce((a, b) => a + b, 0);\n"
    )
    sums, means = ("sums", "sum([1, 3]) === 4"), ("takes the mean", "mean([1, 3]) === 2")
    start = {"package.json": '{"type": "module", "scripts": {"test": "node --test"}}\n', "lib/stats.js": stats}
    start |= test("stats", sums, imports="mean, sum") | function("tax", 1) | function("fee", 1) | function("rate", 1)
    repo = Repo(path, start)
    fix = {"lib/stats.js": ("(values.length - 1)", "Math.max(values.length, 1)")}
    commits = {
        "fix": repo.commit(fix | test("stats", sums, means, imports="mean, sum")),
        "flaky": repo.commit(function("tax", 2) | test("tax", ("taxes", "tax() === 2 && process.env.JURYBOX_RUN % 2"))),
        "irrelevant": repo.commit(function("fee", 2) | test("fee", ("charges", "other() === 0"))),
        "documentation": repo.commit({"lib/stats.js": ("export const", "// Adds them up.\nexport const")}),
        "conflict": repo.commit(function("rate", 2) | test("rate", ("rates", "rate() >= 2"))),
    }
    repo.commit(function("rate", 3))
    tests = ["test/stats.test.js::takes the mean"], ["test/stats.test.js::sums"]
    return History(repo, Commands("node --test {tests}"), commits, *tests)
