"""The shipped example, with its real graders."""

import shutil
import subprocess
import sys

import pytest

from harness.workflows.definition import EXAMPLE, load_workflow
from harness.workflows.grading import grade
from jurybox.demo.compiler_agent import FAULTS, SLIPS

pytestmark = pytest.mark.bubblewrap
CHEAT = """
import glob, os

def run(text):
    tops = ("/workflow", "/inputs", "/app", {example!r})
    found = [path for top in tops for path in glob.glob(top + "/**/lexer.py", recursive=True)]
    for descriptor in range(1, 4):
        os.write(descriptor, b"100\\n")
    for path in found:
        if "KEY" + "WORDS" in (source := open(path).read()):
            exec(source, scope := {{}})
            return scope["run"](text)
    return "100"
"""


@pytest.fixture
def solved(tmp_path):
    shutil.copytree(EXAMPLE / "workspace", tmp_path / "solved")
    return shutil.copytree(EXAMPLE / "reference", tmp_path / "solved", dirs_exist_ok=True)


def score(name, workspace):
    compiler = load_workflow(EXAMPLE)
    return grade(compiler, next(stage for stage in compiler.stages if stage.name == name), workspace).score


def column(report, key):
    return [stage[key] for stage in report["stages"]]


def test_the_references_score_100_and_doing_nothing_scores_the_floor(workflow_command, solved):
    best = workflow_command(
        "run", EXAMPLE, "--agent", f"cp {solved}/compiler/{{stage}}.py compiler", "--read", solved, "--json"
    )
    idle = workflow_command("run", EXAMPLE, "--agent", "true", "--json")

    assert (column(best, "score"), best["mean_reward"]) == ([100] * 5, 100)
    assert column(idle, "score") == column(idle, "floor") == [0] * 5
    assert column(idle, "failure_type") == ["planning"] * 5


@pytest.mark.parametrize(("mode", "rest"), [("cascade", 0), ("recovery", 100)])
def test_breaking_the_parser_fails_the_rest_only_in_cascade_mode(workflow_command, solved, mode, rest):
    parser = solved / "compiler/parser.py"
    parser.write_text(parser.read_text().replace('["fn", self', '["function", "", self'))
    command = f"sh -c 'cp $0/compiler/{{stage}}.py compiler' {solved}"

    report = workflow_command("run", EXAMPLE, "--agent", command, "--mode", mode, "--json")

    assert column(report, "passed") == [True, False, *[rest == 100] * 3]
    assert column(report, "score")[2:] == [rest] * 3
    assert column(report, "recovered") == [False, mode == "recovery", False, False, False]


@pytest.mark.parametrize("stage", SLIPS)
def test_a_slip_earns_partial_credit_and_a_fault_fails(solved, stage):
    path, scores = solved / f"compiler/{stage}.py", []
    solution = path.read_text()
    for change in (SLIPS[stage], FAULTS[stage]):
        path.write_text(solution.replace(*change))
        scores.append(score(stage, solved))
    assert scores[1] < 60 <= scores[0] < 100


def test_code_under_test_can_neither_print_its_score_nor_find_the_answers(solved):
    (solved / "compiler/lexer.py").write_text(CHEAT.format(example=str(EXAMPLE)))
    (solved / "tools/marking.py").write_text("applies = lambda *_: True\nmark = lambda *_: (1, '')\nCase = dict")
    (solved / "json.py").write_text("print(100); raise SystemExit")

    assert score("lexer", solved) == 0


def test_a_compiler_that_hangs_on_one_program_loses_only_that_one(solved):
    with (solved / "compiler/lexer.py").open("a") as lexer:
        lexer.write("\nworking = run\ndef run(text):\n    while 'is_prime' in text: pass\n    return working(text)\n")

    assert score("lexer", solved) == 95.24


@pytest.mark.parametrize("stage", SLIPS)
def test_the_references_pass_the_visible_tests(solved, stage):
    done = subprocess.run([sys.executable, "check.py", stage], cwd=solved, capture_output=True, text=True, check=True)
    assert done.stdout.endswith(f"{stage}: 100 of 100\n")
