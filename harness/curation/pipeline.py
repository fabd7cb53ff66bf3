"""Stages 1 to 8, in order. Stage 9 runs them again on newer code."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.errors import RuleError
from harness.curation import testability
from harness.curation.back_out import back_out
from harness.curation.changes import FileChange, text_of
from harness.curation.git import Clone
from harness.curation.grading import apply_reference, grade_both_ends, lay_out
from harness.curation.junit import Case, Outcome
from harness.curation.model import Ask, unaffected_files
from harness.curation.paths import Kind
from harness.curation.prompts import check_prompt
from harness.curation.relevance import COVERAGE, IMPORT, Suite
from harness.curation.running import run_tests
from harness.curation.stability import Behaviour, sort_tests
from harness.curation.stages import Cause, Rejection, Stage, some
from harness.curation.task import Commands, Snapshot, TaskSpec
from harness.sandbox import Sandbox, trees

RUNS = 3
IRRELEVANT = "irrelevant"
HOW_TO_REPORT = "Use pytest, which runs unittest's tests too, or `node --test`, or write JUnit XML to {junit}."


@dataclass(frozen=True)
class Request:
    prompt: str
    commit: str
    commands: Commands
    branch: str = ""  # where the current code is, if not at HEAD
    on_parent: bool = False  # start from the commit's parent, not from the current code
    runs: int = RUNS  # on each side


@dataclass
class Report:
    """What was found, up to the stage that ended it. Exactly one of `task` and `rejection` is set."""

    task: TaskSpec | None = None
    rejection: Rejection | None = None
    commit: str = ""
    revision: str = ""
    decided_by: dict[str, str] = field(default_factory=dict)  # by stage: rules, coverage, import or model
    relevant_by: dict[str, str] = field(default_factory=dict)  # by test
    excluded: dict[str, str] = field(default_factory=dict)  # by test: flaky, failing, skipped or irrelevant
    output: str = ""  # of the first run with the change

    @property
    def reason(self) -> str:
        if self.task is None:
            return str(self.rejection)
        fixed, kept = len(self.task.fail_to_pass), len(self.task.pass_to_pass)
        return f"Doing nothing fails and the real change passes, on {fixed} fail-to-pass and {kept} pass-to-pass tests."


@dataclass
class Curation:
    """One candidate's way through the stages. The task's snapshot is written in `folder`."""

    clone: Clone
    request: Request
    folder: Path
    sandbox: Sandbox = field(default_factory=Sandbox)
    ask: Ask | None = None
    on_stage: Callable[[Stage, Report], None] = lambda stage, report: None  # it may raise a Rejection of its own
    report: Report = field(default_factory=Report)

    def run(self) -> Report:
        """A RuleError means that no verdict was reached, as when the tests cannot be run at all."""
        try:
            task, changes = self._back_out()
            self._begin(Stage.FIND_TESTS)
            suite = Suite(task.snapshot.sources, changes)
            if not suite.files:
                changed = some([file.path for file in suite.code])
                raise Rejection(Cause.NO_TESTS, f"The change touches no tests, and none imports {changed}.")
            self.report.task = self._check_sanity(self._sort_tests(replace(task, test_files=suite.files), suite))
        except Rejection as rejection:
            self.report.rejection = rejection
        return self.report

    def _begin(self, stage: Stage) -> None:
        self.on_stage(stage, self.report)

    def _back_out(self) -> tuple[TaskSpec, list[FileChange]]:
        clone, request, report = self.clone, self.request, self.report
        self._begin(Stage.LINK)
        commit = report.commit = clone.resolve(request.commit)
        revision = report.revision = commit if request.on_parent else clone.tip(request.branch)
        if not clone.contains(revision, commit):
            raise Rejection(Cause.NOT_MERGED, f"Commit {commit[:10]} is not merged into {request.branch or 'HEAD'}.")
        change = clone.change(commit)
        if not change.files:
            raise Rejection(Cause.NO_CHANGE, "The commit changes no files.")

        self._begin(Stage.PROMPT)
        check_prompt(request.prompt, change)

        self._begin(Stage.TESTABILITY)
        report.decided_by[Stage.TESTABILITY] = "rules"
        testability.check_change(change)
        testability.check_request(request.prompt, self.ask, report.decided_by)

        self._begin(Stage.BACK_OUT)
        start = back_out(clone, change, revision)
        changes = clone.files_between(start, revision)
        if not any(file.kind is Kind.CODE for file in changes):
            raise Rejection(Cause.REVERTED, "There is nothing to back out: the change has since been undone.")
        hidden = [file.path for file in changes if file.kind is Kind.TEST]
        changed = [file.path for file in changes if file.kind is not Kind.TEST]
        snapshot = Snapshot(self.folder / "snapshot.tar.gz")
        clone.archive(revision, snapshot.path)
        reference, tests = clone.patch(start, revision, changed), clone.patch(start, revision, hidden)
        return TaskSpec(request.prompt, revision, snapshot, reference, tests, request.commands, changed), changes

    def _sort_tests(self, task: TaskSpec, suite: Suite) -> TaskSpec:
        runs = self.request.runs
        with trees.scratch() as folder:
            without, solved = folder / "before", folder / "after"
            lay_out(task, without, self.sandbox)
            trees.copy_tree(without, solved)
            apply_reference(task, solved)
            cases = self._first_run(task, solved, suite)
            self._begin(Stage.RELEVANCE)
            self._keep_relevant(task, suite, cases)
            self._begin(Stage.STABILITY)
            after = [cases, *(run_tests(task, solved, self.sandbox, number=n + 1).cases for n in range(1, runs))]
            before = [run_tests(task, without, self.sandbox, number=runs + n + 1).cases for n in range(runs)]
            behaviours = sort_tests(self.report.relevant_by, before, after)
            # A test that the fault always fails, and that then passes at random, gets this far once in eight.
            if deciding := [test for test, behaviour in behaviours.items() if behaviour is Behaviour.FAIL_TO_PASS]:
                few = replace(task, test_files=sorted({suite.file_of(cases[test]) or "" for test in deciding}))
                again = [run_tests(few, solved, self.sandbox, number=2 * runs + n + 1).cases for n in range(runs)]
                behaviours |= sort_tests(deciding, before, after + again)

        fixed = [test for test, behaviour in behaviours.items() if behaviour is Behaviour.FAIL_TO_PASS]
        kept = [test for test, behaviour in behaviours.items() if behaviour is Behaviour.PASS_TO_PASS]
        self.report.excluded |= {test: behaviours[test] for test in sorted(behaviours.keys() - {*fixed, *kept})}
        if not fixed:
            raise self._why_none_is_fixed(suite, cases, behaviours)
        if all(suite.misses_the_change(cases[test]) for test in fixed):
            reason = f"The tests that fail without the change are not relevant: they run none of it ({some(fixed)})."
            raise Rejection(Cause.IRRELEVANT, reason)
        return replace(task, fail_to_pass=sorted(fixed), pass_to_pass=sorted(kept))

    def _first_run(self, task: TaskSpec, solved: Path, suite: Suite) -> dict[str, Case]:
        run = run_tests(task, solved, self.sandbox, watch=suite.code)
        self.report.output = run.result.tail()
        if run.problem:
            advice = "Raise the time limit, or name fewer tests." if run.result.limit else HOW_TO_REPORT
            raise RuleError(f"{run.problem} {advice}\n{run.result.tail(1500)}".strip(), code="no_report")
        cases = {test: case for test, case in run.cases.items() if suite.file_of(case) in suite.files}
        if not cases:
            raise Rejection(Cause.NO_TESTS, f"The test command ran none of the tests in {some(suite.files)}.")
        return cases

    def _keep_relevant(self, task: TaskSpec, suite: Suite, cases: dict[str, Case]) -> None:
        report = self.report
        relevant = {test: basis for test, case in cases.items() if (basis := suite.basis(case))}
        report.decided_by[Stage.RELEVANCE] = COVERAGE if any(c.calls is not None for c in cases.values()) else IMPORT
        files = {test: suite.file_of(cases[test]) or "" for test in relevant}
        # What was seen to run the change needs no second opinion.
        doubtful = set(files.values()) - {files[test] for test in relevant if relevant[test] == COVERAGE}
        if self.ask and doubtful:
            texts = {path: suite.text_of(path) for path in sorted(doubtful, key=lambda p: (p not in suite.touched, p))}
            if (unaffected := unaffected_files(self.ask, text_of(task.reference_patch), texts)) is not None:
                report.decided_by[Stage.RELEVANCE] = "model"
                relevant = {test: basis for test, basis in relevant.items() if files[test] not in unaffected}
        report.relevant_by = relevant
        report.excluded = {test: IRRELEVANT for test in cases if test not in relevant}
        if not relevant:
            changed = some([file.path for file in suite.code])
            raise Rejection(Cause.IRRELEVANT, f"The tests are not relevant to {changed} ({some(list(cases))}).")

    def _why_none_is_fixed(self, suite: Suite, cases: dict[str, Case], behaviours: dict[str, Behaviour]) -> Rejection:
        own = suite.own_tests(cases)
        suspects = own or list(behaviours)
        if flaky := [test for test in suspects if behaviours.get(test) is Behaviour.FLAKY]:
            return Rejection(
                Cause.FLAKY, f"The tests are flaky: {some(flaky)} gave different results on the same code."
            )
        if failing := [t for t in suspects if t in behaviours and cases[t].outcome is Outcome.FAILED]:
            message = cases[failing[0]].message
            return Rejection(Cause.FAILING, f"{some(failing)} failed even with the change. {message}".strip())
        ran = [test for test in own if cases[test].outcome is not Outcome.SKIPPED]
        if ran and all(test not in behaviours or suite.misses_the_change(cases[test]) for test in ran):
            reason = f"The change's tests are not relevant to it: they run none of the changed code ({some(ran)})."
            return Rejection(Cause.IRRELEVANT, reason)
        skipped = [test for test in own if behaviours.get(test) is Behaviour.SKIPPED]
        note = f" Skipped: {some(skipped)}." if skipped else ""
        return Rejection(Cause.NO_FAIL_TO_PASS, f"No test fails without the change and passes with it.{note}")

    def _check_sanity(self, task: TaskSpec) -> TaskSpec:
        """A test that behaves differently this time is flaky after all. The task stands if the others decide it."""
        self._begin(Stage.SANITY)
        nothing, reference = grade_both_ends(task, self.sandbox, number=3 * self.request.runs + 1)
        passing = [test for test in task.fail_to_pass if test not in nothing.failing]
        flaky = {*passing, *nothing.broken, *reference.failing, *reference.broken}
        self.report.excluded |= dict.fromkeys(sorted(flaky), Behaviour.FLAKY)
        if fixed := [test for test in task.fail_to_pass if test not in flaky]:
            return replace(task, fail_to_pass=fixed, pass_to_pass=[t for t in task.pass_to_pass if t not in flaky])
        if reference.failing:
            reason = f"The real change failed {some(reference.failing)} on a further run. The tests may be flaky."
            raise Rejection(Cause.REFERENCE_FAILS, reason)
        reason = f"Doing nothing passed {some(passing)} on a further run. The tests may be flaky."
        raise Rejection(Cause.SOLVED_BY_NOTHING, reason)
