"""The stages that only read text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import RuleError
from harness.curation import testability
from harness.curation.changes import Change, FileChange
from harness.curation.imports import ImportGraph, python_roots
from harness.curation.junit import Case, Outcome, read_junit
from harness.curation.linking import Session, author_of
from harness.curation.model import unaffected_files
from harness.curation.paths import kind_of
from harness.curation.prompts import check_prompt
from harness.curation.stability import sort_tests
from harness.curation.stages import Rejection

COMMIT = "3fa9c1e07b" * 4


def change_of(old, new, path="calc.py"):
    return Change(COMMIT, "Fix it (#412)", [FileChange(path, old.encode(), new.encode())])


def cause_of(check, *arguments):
    try:
        check(*arguments)
    except Rejection as rejection:
        return rejection.cause
    return None


SHORT = change_of("def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n")
LONG = change_of(
    "def chunks(items, size):\n    return split(items, size)\n",
    'def chunks(items, size, strict=False):\n    """\n    >>> chunks([1, 2], 1)\n    [[1], [2]]\n    """\n'
    '    if size < 1:\n        raise ValueError("size must be at least one")\n'
    "    return [items[start : start + size] for start in range(0, len(items), size)]\n",
)


@pytest.mark.parametrize(
    ("change", "prompt"),
    [
        (SHORT, "add(a, b) should return a + b, but add(2, 2) gives 0."),
        (SHORT, "It has been broken since commit 0a1b2c3d, see https://example.com/calc/pull/400. Fixes #412."),
        (SHORT, 'Traceback:\n  File "calc.py", line 2, in add\n    return a - b\nTypeError: unsupported operand'),
        (SHORT, "Change add so that it adds: it should return a + b."),
        (change_of("VAT = 19\n", "VAT = 20\n"), "Change the VAT from 19 to 20."),
        (SHORT, "加法的结果不对"),
        (SHORT, "# add() subtracts\n\n### Steps\n\n_No response_"),
        (SHORT, 'connect(password="hunter2secret") fails for ann@example.com'),
        (LONG, 'Add `chunks(items, size, strict=False)`.\n`raise ValueError("size must be at least one")` if size < 1'),
        (LONG, "Expected:\n\n>>> chunks([1, 2], 1)\n[[1], [2]]"),
    ],
)
def test_a_prompt_may_describe_the_fault_and_the_interface(change, prompt):
    assert cause_of(check_prompt, prompt, change) is None


@pytest.mark.parametrize(
    ("change", "prompt", "cause"),
    [
        (SHORT, f"Do what {COMMIT[:7].upper()} did.", "leak"),
        (SHORT, "See https://example.com/calc/pull/412", "leak"),
        (SHORT, "Cherry-pick the fix from PR #77.", "leak"),
        (SHORT, "Replace return a - b with return a+b.", "leak"),
        (SHORT, "In calc.py write `return a + b`.", "leak"),
        (SHORT, "Fix add:\r\n-    return a - b\r\n+    return a + b\r\n", "leak"),
        (LONG, "Just use [items[start:start+size] for start in range(0,len(items),size)] there.", "leak"),
        (SHORT, "In add, change `-` to `+`.", "leak"),
        (change_of("WORDS = {\n}\n", "WORDS = {\n  'A': 1,\n}\n"), "Apply:\n WORDS = {\n+  'A': 1,\n }", "leak"),
        (SHORT, "Please continue.", "template"),
        (SHORT, "{{ prompt }}", "template"),
        (SHORT, "### Description\n<!-- Say what is wrong -->\n\n### Steps\n\n_No response_", "template"),
        (SHORT, "add fails when I log in with ghp_" + "x7Qm2LpV9aZ4" * 3, "secret"),
    ],
)
def test_a_prompt_may_not_give_the_answer(change, prompt, cause):
    assert cause_of(check_prompt, prompt, change) == cause


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        ("test", "tests/data/a.bin pkg/tests/a.py test_a.py a_test.go src/a.spec.ts conftest.py src/FooTest.java"),
        ("code", "pkg/testing.py pkg/history.py contest.py pkg/data.json pyproject.toml pkg/license.py news/views.py"),
        ("code", "pkg/type_spec.py pkg/prompts/system.txt"),
        ("documentation", "README CHANGES.txt docs/conf.py changelog/12.bugfix .github/workflows/ci.yml a/b.md"),
        ("visual", "static/site.css logo.PNG"),
    ],
)
def test_files_are_told_apart_by_their_paths(kind, paths):
    assert {path: kind_of(path) for path in paths.split()} == dict.fromkeys(paths.split(), kind)


@pytest.mark.parametrize(
    ("path", "old", "new", "cause"),
    [
        ("a.py", "def f():\n    return 1\n", 'def f():\n    """One."""\n    return (1)  # one\n', "documentation"),
        ("a.py", "import a\n", "import b as a\n", None),
        ("a.py", '__version__ = "1.0"\n', '__version__ = "1.1"\n', "documentation"),
        ("a.js", "f(1);\n", "/* Once. */\nf( 1 );\n", "documentation"),
        ("a.js", 'f("a b");\n', 'f("a  b");\n', None),
        ("a.c", "#define A 1\n", "#define A 2\n", None),
        ("a.css", "a {}", "b {}", "visual"),
        ("tests/test_a.py", "", "def test(): pass", "tests_only"),
    ],
)
def test_only_a_change_of_behaviour_is_testable(path, old, new, cause):
    assert cause_of(testability.check_change, change_of(old, new, path)) == cause


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        ("Add unit tests for the parser.", "tests_only"),
        ("Update the README", "documentation"),
        ("Add tests for the parser and fix what they find.", None),
        ("The README's example crashes.", None),
        ("Add a test mode to the server", None),
    ],
)
def test_a_request_is_rejected_only_when_it_asks_for_nothing_else(prompt, cause):
    assert cause_of(testability.check_request, prompt, None, {}) == cause


def test_import_paths_are_followed_through_packages_and_fixtures():
    sources = {
        "src/pkg/__init__.py": b"from .api import run",
        "src/pkg/api.py": b"from . import core",
        "src/pkg/core.py": b"",
        "src/other.py": b"",
        "tests/test_direct.py": b"def test():\n    import pkg",
        "tests/test_other.py": b"import other",
        "tests/test_command.py": b"import subprocess\nsubprocess.run(['python', '-m', 'pkg'])",
        "tests/deep/conftest.py": b"from pkg.core import x",
        "tests/deep/test_fixture.py": b"",
        "package.json": b'{"name": "lib", "main": "./js/main.js"}',
        "js/main.js": b"module.exports = require('./core');",
        "js/core.js": b"",
        "test/up.js": b"require('..')",
        "test/named.mjs": b"import lib from 'lib'",
        "test/none.js": b"require('node:fs')",
    }

    reaching = ImportGraph(sources).leading_to(["src/pkg/core.py", "js/core.js"])

    tests = {path for path in sources if path.startswith("test")}
    assert tests - reaching.keys() == {"tests/test_other.py", "test/none.js"}
    assert python_roots(sources, ["src/pkg/core.py"]) == ["src", ""]
    assert python_roots(["src/__init__.py", "src/a.py"], ["src/a.py"]) == [""]


def test_junit_is_read_in_several_dialects():
    report = b"""\xef\xbb\xbf<?xml version="1.0"?><testsuites><testsuite name="money" file="/app/spec/money_spec.rb">
        <testcase classname="Money" name="adds"/>
        <testcase classname="Money" name="adds"><error>\x1b[31mNo</error></testcase>
        </testsuite><testsuite name="outer"><testsuite name="inner">
        <testcase classname="test" name="a"><skipped/></testcase>
        </testsuite></testsuite>
        <testcase classname="t" name="x"><skipped type="pytest.xfail"/></testcase></testsuites>"""

    assert {test: case.outcome for test, case in read_junit(report, "/app").items()} == {
        "spec/money_spec.rb::Money::adds": "failed",
        "outer > inner::a": "skipped",
        "t::x": "passed",
    }


@given(st.binary(max_size=20), st.integers(0, 100))
def test_a_damaged_report_is_read_or_refused(damage, place):
    report = b'<?xml version="1.0" encoding="utf-8"?><testsuite><testcase name="a"><failure/></testcase></testsuite>'
    try:
        cases = read_junit(report[:place] + damage + report[place:])
    except RuleError as refusal:
        assert "not JUnit XML" in refusal.message
    else:
        assert [case.outcome for case in cases.values()] in ([], ["failed"])


@pytest.mark.parametrize(
    ("before", "after", "behaviour"),
    [
        ("fff", "ppp", "fail_to_pass"),
        ("-f-", "ppp", "fail_to_pass"),
        ("ppp", "ppp", "pass_to_pass"),
        ("ffp", "ppp", "flaky"),
        ("fff", "pp-", "flaky"),
        ("ppp", "fff", "failing"),
        ("sss", "ppp", "skipped"),
    ],
)
def test_tests_are_sorted_by_every_run(before, after, behaviour):
    outcomes = {outcome[0]: {"t": Case(outcome, "t", "")} for outcome in Outcome} | {"-": {}}
    assert sort_tests(["t"], [outcomes[run] for run in before], [outcomes[run] for run in after]) == {"t": behaviour}


def test_a_change_is_linked_to_the_session_that_wrote_half_of_it():
    def diff(letters):
        return "+++ b/a.py\n+}\n" + "".join(f"+  {letter} = 1\n" for letter in letters)

    assert author_of(diff("abcd"), [Session(1, diff("a"), 1), Session(2, diff("cdx"), 1)]) == 2
    assert author_of(diff("abcd"), [Session(1, diff("ax"), 3)]) is None
    assert author_of(diff("ab"), [Session(1, diff("ab"), 1), Session(2, diff("ab"), 1)]) is None
    assert cause_of(author_of, diff("abcd"), [Session(1, diff("abc"), 2)]) == "several_prompts"
    assert cause_of(author_of, diff("abcd"), [Session(1, diff("a"), 1), Session(2, diff("b"), 1)]) == "several_sessions"


def test_a_model_sees_no_secret_and_can_name_only_what_it_saw():
    token, sent = "ghp_" + "x7Qm2LpV9aZ4" * 3, []

    def ask(instructions, message):
        sent.append(message)
        return {"unaffected": ["a.py", "elsewhere.py", {}]}

    assert unaffected_files(ask, f"+key = '{token}'", {"a.py": "", "b.py": ""}) == {"a.py"}
    assert token not in sent[0]
