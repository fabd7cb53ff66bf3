"""What an owner is told about each run, on the page and in the API. It never says which model a trace names."""

import hashlib
import shlex
from dataclasses import dataclass
from functools import cached_property

from django.conf import settings
from django.urls import reverse

from tasks.freshness import SIMILAR, fingerprint, similarity
from tasks.models import Assignment, Run
from tasks.services.runs import MAX_ATTEMPTS
from traces.models import Trace, Upload
from traces.redaction.findings import MARKER
from traces.services import opening_prompt
from traces.summary import conversations_in, summarise

# Git keeps this reference apart for each worktree, and it stays put if the agent commits.
START = "refs/worktree/start"


@dataclass(frozen=True)
class RunEntry:
    assignment: Assignment
    run: Run
    earlier: list[Run]  # attempts that failed, and were retried

    @cached_property
    def folder(self) -> str:
        """It shows in the trace, so it says nothing of the arm or of its place in the order."""
        return f"../run-{hashlib.sha256(f'{self.assignment.pk}:{self.run.pk}'.encode()).hexdigest()[:6]}"

    @property
    def starts_from_snapshot(self) -> bool:
        task = self.assignment.task
        return bool(task.snapshot) and task.author_id != self.assignment.expert_id

    @property
    def worktree_command(self) -> str:
        if self.starts_from_snapshot:
            commit = "git init -q && git add --all && git commit -q --allow-empty -m Start"
            start = f"unzip -q snapshot.zip -d {self.folder} && cd {self.folder} && {commit}"
        else:
            revision = shlex.quote(self.assignment.task.revision or "HEAD")
            start = f"git worktree add --detach -- {self.folder} {revision} && cd {self.folder}"
        return f"{start} && git update-ref {START} HEAD"

    @property
    def diff_command(self) -> str:
        return f"git add --all && git diff --cached --no-ext-diff --output={self.folder}.diff {START}"

    @property
    def test_command(self) -> str:
        command = self.assignment.task.test_command
        return command and f"sh -c {shlex.quote(command)} > {self.folder}.txt 2>&1"

    @property
    def curl_command(self) -> str:
        address = settings.BASE_URL + reverse("api_own_run", args=[self.assignment.pk, self.run.position])
        tests = f" -F test_output=@{self.folder}.txt" if self.test_command else ""
        fields = f"-F outcome=completed -F diff=@{self.folder}.diff{tests} -F trace=@TRACE_FILE"
        return f'curl --fail-with-body -H "Authorization: Bearer $JURYBOX_TOKEN" {shlex.quote(address)} {fields}'

    @property
    def refusal(self) -> str:
        """Why the last upload was not read. An earlier trace stays in use."""
        upload = self.run.upload
        return upload.error if upload and upload.status == Upload.Status.REFUSED else ""

    @property
    def has_failed_outside(self) -> bool:
        return self.run.outcome == Run.Outcome.INFRASTRUCTURE_FAILED

    @property
    def may_retry(self) -> bool:
        return self.has_failed_outside and self.run.attempt < MAX_ATTEMPTS

    @cached_property
    def summary(self) -> dict[str, object] | None:
        return summarise(self.run.trace) if self.run.trace else None

    @cached_property
    def opening_prompt(self) -> str:
        return opening_prompt(self.run.trace) if self.run.trace else ""

    @cached_property
    def conversations(self) -> list[tuple[int, str]]:
        return conversations_in(self.run.trace) if self.run.trace else []

    @cached_property
    def attachments(self) -> dict[str, dict[str, int]]:
        texts = {"diff": self.run.diff, "test_output": self.run.test_output}
        return {
            name: {"lines": len(text.splitlines()), "removed": len(MARKER.findall(text))}
            for name, text in texts.items()
            if text
        }

    @cached_property
    def warnings(self) -> list[str]:
        trace = self.run.trace
        if trace is None:
            return []
        return [*filter(None, [self._repeat_warning(trace), self._prompt_warning()]), *trace.header["warnings"]]

    def _repeat_warning(self, trace: Trace) -> str:
        others = Run.objects.filter(trace__project=trace.project_id, trace__digest=trace.digest).exclude(pk=self.run.pk)
        repeats = dict(others.values_list("assignment", "arm__codename"))
        if codename := repeats.get(self.assignment.pk):
            return f"You uploaded this same trace for a run of {codename}. Each run needs its own."
        return "This same trace was uploaded before, for another task or owner." if repeats else ""

    def _prompt_warning(self) -> str:
        if not self.opening_prompt:
            return "This trace holds no opening prompt, so it could not be compared with the task's."
        wanted, found = (" ".join(text.split()) for text in (self.assignment.task.prompt, self.opening_prompt))
        if wanted in found:
            return ""
        if similarity(fingerprint(wanted), fingerprint(found)) >= SIMILAR:
            return "The opening prompt differs a little from the task's. Every arm should get the same words."
        return "The opening prompt is not the task's. Check that this is the right file."


def run_entries(assignment: Assignment) -> list[RunEntry]:
    """The current attempts, in the order in which they are to be run."""
    runs = list(assignment.runs.select_related("arm", "upload", "trace").order_by("position", "attempt"))
    return [
        RunEntry(assignment, run, [other for other in runs if other.position == run.position and other.is_retried])
        for run in runs
        if not run.is_retried
    ]
