"""A simulated repository and its candidates. They are really curated, by jobs that run once the demo serves."""

import difflib
import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass

from harness.models import Repository
from harness.services import candidates, repositories
from jurybox.demo.git_history import History
from jurybox.demo.world import Demo
from tasks.models import Round, Task
from tasks.services import intake, snapshots

# Jurybox's own pytest plugins take longer to load than these tests take to run.
TEST_COMMAND = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"


@dataclass(frozen=True)
class Fix:
    """One function in a module of its own, the line that a commit changed in it, and its tests before and after."""

    prompt: str
    module: str
    heading: str
    before: str
    after: str
    old_check: str
    new_check: str

    @property
    def path(self) -> str:
        return f"src/billing/{self.module}.py"

    def files(self, *, fixed: bool, line: str = "") -> dict[str, str]:
        name = self.heading.partition("(")[0]
        code = f"def {self.heading}:\n    return {line or (self.after if fixed else self.before)}\n"
        helpers = "".join(f"import {module}\n\n" for module in ("decimal", "os") if f"{module}." in self.new_check)
        tests = (
            f"{helpers}from billing.{self.module} import {name}\n\n\ndef test_{name}():\n    assert {self.old_check}\n"
        )
        if fixed:
            tests += f"\n\ndef test_{name}_as_reported():\n    assert {self.new_check}\n"
        return {self.path: code, f"tests/test_{self.module}.py": tests}


SOUND = [
    Fix(
        "Splitting 100 cents three ways loses a cent. The first payers should take the remainder.",
        "shares",
        "split(cents, ways)",
        "[cents // ways] * ways",
        "[cents // ways + (place < cents % ways) for place in range(ways)]",
        "split(90, 3) == [30, 30, 30]",
        "split(100, 3) == [34, 33, 33]",
    ),
    Fix(
        "A coupon worth more than the order gives a negative total. It should come to zero.",
        "coupons",
        "discounted(total, coupon)",
        "total - coupon",
        "max(total - coupon, 0)",
        "discounted(500, 100) == 400",
        "discounted(500, 800) == 0",
    ),
    Fix(
        "An amount of 105 cents is printed as 1.5 on invoices.",
        "printing",
        "printed(cents)",
        'f"{cents // 100}.{cents % 100}"',
        'f"{cents // 100}.{cents % 100:02}"',
        'printed(1250) == "12.50"',
        'printed(105) == "1.05"',
    ),
    Fix(
        "The last invoices are missing from the export when they do not fill a page.",
        "paging",
        "page_count(rows, size)",
        "rows // size",
        "(rows + size - 1) // size",
        "page_count(40, 20) == 2",
        "page_count(41, 20) == 3",
    ),
]
FLAKY = Fix(
    "Reminders are retried without end. Wait a minute at most between tries.",
    "retries",
    "delay(attempt)",
    "2**attempt",
    "min(2**attempt, 60)",
    "delay(2) == 4",
    'delay(9) + int(os.environ.get("JURYBOX_RUN", 0)) % 2 == 60  # a simulated race',
)
IRRELEVANT = Fix(
    "Tax on small amounts is rounded down. Round it to the nearest cent.",
    "tax",
    "tax(cents, percent)",
    "cents * percent // 100",
    "round(cents * percent / 100)",
    "tax(1000, 20) == 200",
    'round(decimal.Decimal("1.6")) == 2',
)
LEAKING = Fix(
    "Customer codes should ignore case. Change the body to `return code.strip().upper()`.",
    "customers",
    "normalised(code)",
    "code.strip()",
    "code.strip().upper()",
    'normalised(" A1 ") == "A1"',
    'normalised("a1") == "A1"',
)
CONFLICTING = Fix(
    "An invoice is marked overdue on the day that it falls due.",
    "terms",
    "is_overdue(age, days)",
    "age >= days",
    "age > days",
    "is_overdue(40, 30)",
    "not is_overdue(30, 30)",
)
PRORATING = Fix(
    "A plan that starts on the last day of the month is billed nothing. That day should be charged.",
    "plans",
    "days_billed(start, last)",
    "last - start",
    "last - start + 1",
    "days_billed(1, 31) > days_billed(16, 31)",
    "days_billed(31, 31) == 1",
)
FIXES = [*SOUND, FLAKY, IRRELEVANT, LEAKING, CONFLICTING]


def add_candidates(demo: Demo, authors: Mapping[str, int] | None = None) -> Repository:
    """`authors` gives, by prompt, the arm that wrote the change."""
    history = History()
    start = {"README.md": "# Billing\n\nSimulated for the Jurybox demo.\n", "src/billing/__init__.py": ""}
    history.commit("Start", start | {path: text for fix in FIXES for path, text in fix.files(fixed=False).items()})
    commits = {fix.prompt: history.commit(f"Fix {fix.module}", fix.files(fixed=True)) for fix in FIXES}
    readme = {"README.md": f"{start['README.md']}\nAll amounts are whole cents.\n"}
    commits["Say in the README which unit amounts are in."] = history.commit("Explain amounts", readme)
    history.commit("Allow two days' grace", CONFLICTING.files(fixed=True, line="age > days + 2"))

    repository = repositories.create_repository(
        actor=demo.manager,
        project_id=demo.project.pk,
        name="Billing (simulated)",
        bundle=io.BytesIO(history.bundle()),
        test_command=TEST_COMMAND,
    )
    for prompt, commit in commits.items():
        candidates.add_candidate(
            actor=demo.manager,
            repository_id=repository.pk,
            prompt=prompt,
            commit=commit,
            reference_arm_id=(authors or {}).get(prompt),
        )
    return repository


def add_task_to_send(demo: Demo, round: Round) -> Task:
    """A task with a snapshot and an accepted change, for the visitor to send to curation."""
    before, after = PRORATING.files(fixed=False), PRORATING.files(fixed=True)
    lines = (
        line
        for path in before
        for line in difflib.unified_diff(
            before[path].splitlines(keepends=True), after[path].splitlines(keepends=True), f"a/{path}", f"b/{path}"
        )
    )
    task = intake.add_task(
        actor=demo.manager,
        round_id=round.pk,
        title="Bill the last day of a plan (ready for curation)",
        prompt=PRORATING.prompt,
        stack=demo.stacks["Python"],
        difficulty=1,
        priority=-1,
        test_command=TEST_COMMAND,
        accepted_change="".join(lines),
    )
    snapshot = io.BytesIO()
    with zipfile.ZipFile(snapshot, "w") as archive:
        for path, text in (before | {"src/billing/__init__.py": ""}).items():
            archive.writestr(path, text)
    snapshots.attach_snapshot(actor=demo.manager, task_id=task.pk, snapshot=snapshot)
    return task
