"""Which stored fields hold a project's content or a person's data.

Every text, JSON, binary and file field without fixed choices is in `TABLE` or in `HARMLESS`. A test holds that.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.apps import apps
from django.db.models import FileField, Model, QuerySet

from core import frozen


@dataclass(frozen=True)
class Entry:
    """Lists of fields are names with spaces between them, and paths are lookups from the model."""

    label: str
    project: str = ""  # the path to its project
    goes_with: tuple[str, str] | None = None  # the model whose age decides for retention, and the path to it
    content: str = ""  # retention blanks these, and a purge searches them
    only_under: Mapping[str, str] = field(default_factory=dict)  # of a JSON field, retention blanks just these keys
    kept: str = ""  # names, settings, figures and decisions: a purge searches them, and retention keeps them
    code: str = ""  # those of the above that are not prose, so that a capitalised word in them is no one's name
    person: str = ""  # the path to the account that it is about
    personal: str = ""  # an erasure blanks these
    goes_whole: bool = False  # an erasure deletes the row instead
    exported: str = ""  # what the expert's own copy holds

    @property
    def model(self) -> type[Model]:
        return apps.get_model(self.label)

    @property
    def declared(self) -> set[str]:
        return set(f"{self.content} {self.kept} {self.personal}".split())

    @property
    def file_fields(self) -> list[str]:
        names = f"{self.content} {self.kept}".split()
        return [name for name in names if isinstance(self.model._meta.get_field(name), FileField)]

    @property
    def text_fields(self) -> list[str]:
        return [name for name in f"{self.content} {self.kept}".split() if name not in self.file_fields]

    def rows(self, **conditions: Any) -> QuerySet:
        return self.model._default_manager.filter(**conditions)

    def of_project(self, project_id: int) -> QuerySet:
        return self.rows(**{self.project: project_id})


TASK, ROUND, TRACE, UPLOAD = "tasks.Task", "tasks.Round", "traces.Trace", "traces.Upload"
CANDIDATE, BENCHMARK, ATTEMPT = "harness.Candidate", "harness.Benchmark", "harness.Attempt"
REPOSITORY, WORKFLOW, WORKFLOW_RUN = "harness.Repository", "harness.Workflow", "harness.WorkflowRun"
RATING_IMPORT = "scoring.RatingImport"
_COMMANDS = "test_command setup_command install_command"
_TASK_CODE = "repository revision snapshot test_command accepted_change fingerprint"
_PROFILE = "employers background languages declared_conflicts"
_EXPERT = "expert__user"


def _of_task(label: str, path: str, content: str, **more: Any) -> Entry:
    return Entry(label, f"{path}__project", (TASK, path), content, **more)


TABLE = [
    Entry(
        "compliance.User",
        person="pk",
        personal="name email password time_zone",
        exported="name email time_zone created_at last_login",
    ),
    Entry(
        "compliance.NdaSignature", person="user", personal="signed_name", exported="signed_name signed_at nda__version"
    ),
    Entry("compliance.Token", person="user", personal="name", exported="name scopes created_at expires_at revoked_at"),
    Entry("compliance.Project", "pk", kept="name"),
    Entry("compliance.Nda", "project", kept="text"),
    Entry("compliance.Delivery", "webhook__project", kept="body"),
    Entry("compliance.ReadFlag", "project", kept="note", person="user", personal="note"),
    Entry("compliance.LegalHold", "project", kept="reason"),
    Entry("account.EmailAddress", person="user", personal="email", goes_whole=True),
    Entry("mfa.Authenticator", person="user", personal="data", goes_whole=True, exported="type created_at"),
    Entry(
        "socialaccount.SocialAccount",
        person="user",
        personal="provider uid extra_data",
        goes_whole=True,
        exported="provider uid extra_data",
    ),
    Entry(
        "experts.Expert",
        person="user",
        personal=_PROFILE,
        exported=f"status clearance years_of_experience {_PROFILE} hours_a_week away_until",
    ),
    Entry("experts.Move", person=_EXPERT, personal="reason", exported="made_at before after reason"),
    Entry("experts.ExamResult", person=_EXPERT, exported="finished_at right total passed"),
    Entry("experts.Quality", person=_EXPERT, exported="stack__name accepted"),
    Entry("experts.Tier", person=_EXPERT, personal="reason", exported="stack__name level reason set_at ended_at"),
    Entry(
        "experts.TierProposal",
        person=_EXPERT,
        personal="evidence note",
        exported="created_at stack__name before level status evidence note",
    ),
    Entry("experts.Appeal", person=_EXPERT, personal="reason reply", exported="created_at reason status reply"),
    Entry(
        "experts.Earning",
        "project",
        kept="reason",
        person=_EXPERT,
        personal="reason",
        exported="made_at kind work difficulty amount reason",
    ),
    Entry(UPLOAD, "project", (UPLOAD, "pk"), "error"),
    Entry(
        "tasks.Arm", "project", kept="name codename model version harness settings instructions endpoint model_alias"
    ),
    Entry("tasks.Study", "project", kept="name question"),
    Entry(ROUND, "project", (ROUND, "pk"), "reopen_reason"),
    Entry("tasks.TaskImport", "project", (ROUND, "round"), "report", {"report": "sample errors"}),
    Entry(
        TASK,
        "project",
        (TASK, "pk"),
        f"title prompt acceptance_criteria hidden_constraints note code_source {_TASK_CODE}",
        kept="key",
        code=f"key {_TASK_CODE}",
    ),
    _of_task("tasks.Run", "task", "diff test_output note", code="diff test_output"),
    _of_task("tasks.Assignment", "task", "note", person=_EXPERT, personal="note"),
    Entry(
        RATING_IMPORT,
        "project",
        (RATING_IMPORT, "pk"),
        "report",
        {"report": "sample errors notes raters"},
        kept="study_name arm_name choices",
    ),
    Entry("scoring.Rubric", "project", kept="name"),
    Entry("scoring.Dimension", "version__rubric__project", kept="name question levels"),
    _of_task(
        "scoring.Judgment",
        "task",
        "comment criteria",
        only_under={"criteria": "text"},
        person=_EXPERT,
        exported="id submitted_at role revision active_seconds",
    ),
    _of_task("scoring.RunAnswer", "judgment__task", "reason"),
    _of_task(
        "scoring.Score",
        "judgment__task",
        "reason",
        person=f"judgment__{_EXPERT}",
        exported="judgment dimension__key turn value abstention",
    ),
    _of_task(
        "scoring.Draft",
        "assignment__task",
        "answers",
        person=f"assignment__{_EXPERT}",
        personal="answers",
        goes_whole=True,
    ),
    _of_task("scoring.Rework", "judgment__task", "comment"),
    _of_task("qa.ClientDispute", "task", "reason answer"),
    _of_task("qa.Reference", "task", "explanation"),
    _of_task("qa.Gold", "source", "note"),
    _of_task("qa.Verdict", "task", "reason"),
    _of_task(
        "qa.SpotCheck",
        "judgment__task",
        "comment",
        person=f"judgment__{_EXPERT}",
        personal="comment",
    ),
    _of_task(
        "qa.Appeal",
        "spot_check__judgment__task",
        "reason reply",
        person=f"spot_check__judgment__{_EXPERT}",
        personal="reason reply",
        exported="created_at outcome",
    ),
    Entry("qa.Flag", "project", (ROUND, "round"), "evidence note", person=_EXPERT, personal="evidence note"),
    Entry("qa.Exclusion", "project", (ROUND, "round"), "reason", person=_EXPERT, personal="reason"),
    Entry("qa.Firing", person=_EXPERT, personal="summary effect"),
    Entry("qa.GateResult", "round__project", kept="checks figures raters leads"),
    Entry("qa.Waiver", "result__round__project", kept="reason"),
    Entry("analytics.MinedTrace", "project", (TRACE, "trace"), "repository", kept="stack task_type"),
    Entry("analytics.MinedDetail", "mined__project", kept="data"),
    Entry("analytics.LogUpload", "project", (UPLOAD, "upload"), "facts problems", {"facts": "repository"}),
    Entry("analytics.StoredBoard", "project", kept="question data"),
    Entry("analytics.Result", "round__project", kept="data"),
    Entry("analytics.Look", "round__project", kept="data"),
    Entry("analytics.Alert", "project", kept="summary note"),
    Entry("releases.Release", "project", kept="note end_reason"),
    Entry("releases.Archive", "release__project", (ROUND, "release__round"), "file", kept="name manifest"),
    _of_task("releases.ReleasedTask", "task", "title", kept="outcome"),
    Entry("releases.Bundle", "project", kept="file error"),  # it goes with any release that it holds
    Entry("releases.RoundRequest", "project", kept="name details answer"),
    Entry("harness.ArmAgent", "arm__project", kept="command"),
    Entry(REPOSITORY, "project", (REPOSITORY, "pk"), "bundle", kept=f"name path branch {_COMMANDS}"),
    Entry(
        CANDIDATE,
        "project",
        (CANDIDATE, "pk"),
        f"title prompt reason relevant_by excluded output {_COMMANDS}",
        kept="commit decided_by",
    ),
    Entry(
        "harness.CuratedTask",
        "project",
        (CANDIDATE, "candidate"),
        f"prompt snapshot reference_patch test_patch changed_files test_files fail_to_pass pass_to_pass {_COMMANDS}",
    ),
    Entry(BENCHMARK, "project", kept="note"),
    Entry("harness.BenchmarkTask", "benchmark__project", (CANDIDATE, "task__candidate"), "reason"),
    Entry("harness.BenchmarkRun", "benchmark__project", kept="command discard_reason"),
    Entry(ATTEMPT, "run__benchmark__project", (ATTEMPT, "pk"), "problem failing broken diff test_output agent_output"),
    Entry("harness.BenchmarkExport", "benchmark__project", (BENCHMARK, "benchmark"), "file error"),
    Entry(
        WORKFLOW,
        "project",
        (WORKFLOW, "pk"),
        "description file stages validation",
        {"stages": "prompt", "validation": "problems warnings"},
        kept="name",
    ),
    Entry(WORKFLOW_RUN, "workflow__project", (WORKFLOW_RUN, "pk"), "void_reason", kept="command"),
    Entry(
        "harness.RunStage",
        "run__workflow__project",
        (WORKFLOW_RUN, "run"),
        "result outputs agent_log grader_log workspace home",
        {"result": "failure_evidence warnings"},
    ),
]
# Rewritten only as a whole trace, by `traces.services.rewriting`.
IN_TRACES = {
    TRACE: "model_names header removals",
    "traces.Step": "label blind_label paths",
    "traces.StepBundle": "data",
}
# Of no project, and kept for a day or two. They may quote anything, so `rewriting.rewrite_in_transit` covers them.
IN_TRANSIT = {"core.Job": "arguments", "compliance.IdempotencyKey": "body"}
# Ids, codes, numbers, digests, encrypted keys, and settings that belong to no project and no expert.
HARMLESS = {
    "core.Job": "name queue key error",
    "compliance.Client": "name",
    "compliance.Token": "digest scopes",
    "compliance.IdempotencyKey": "key request_digest",
    "compliance.Webhook": "url events encrypted_secret",
    "compliance.Delivery": "event subject tries",
    "compliance.AuditEvent": "action target_type target_id details digest",
    "compliance.AuditHead": "digest",
    "compliance.Tombstone": "target_type target_id",
    "compliance.Purge": "encrypted_secret places",
    "experts.Stack": "name",
    "experts.ExamResult": "key",
    "experts.Policy": "introduction",
    "experts.Earning": "key",
    UPLOAD: "sha256",
    TRACE: "format digest",
    "traces.Step": "kind origin tool_kind",
    "tasks.Arm": "encrypted_key",
    TASK: "checklist",
    "tasks.Assignment": "side_order",
    RATING_IMPORT: "sha256",
    "scoring.Dimension": "key",
    "scoring.RunAnswer": "citations",
    "scoring.Score": "citations",
    "scoring.Preference": "ranks",
    "qa.ExamEntry": "marks",
    "qa.GateResult": "digest policy",
    "qa.Waiver": "check_key",
    "qa.Reference": "scores ranks",
    "qa.PeerComparison": "correlation offset",
    "qa.Verdict": "judgment_ids scores preference tie dimension_preferences",
    "analytics.Allocation": "weights",
    "analytics.Draw": "user",
    "analytics.StoredBoard": "fingerprint",
    "analytics.MinedTrace": "user identity run_outcome language classifier_version",
    "analytics.LabelCorrection": "label",
    "analytics.PseudonymKey": "encrypted_key",
    "analytics.Result": "judgment_ids severity",
    "analytics.Alert": "dimension",
    "releases.SigningKey": "encrypted_private_key public_pem fingerprint",
    "releases.Archive": "sha256",
    "releases.ReleasedTask": "stack category settled_by change parts traces_digest",
    "releases.Pseudonym": "label",
    "releases.Bundle": "quarter contents sha256",
    "harness.ArmAgent": "variables",
    CANDIDATE: "prompt_digest revision",
    "harness.CuratedTask": "revision",
    "harness.BenchmarkRun": "variables",
    WORKFLOW: "digest",
    "account.EmailConfirmation": "key",
    "admin.LogEntry": "object_id object_repr change_message",  # never written
    "auth.Permission": "name codename",
    "auth.Group": "name",
    "contenttypes.ContentType": "app_label model",
    "guardian.UserObjectPermission": "object_pk",
    "guardian.GroupObjectPermission": "object_pk",
    "sessions.Session": "session_key session_data",
    "socialaccount.SocialApp": "provider provider_id name client_id secret key settings",  # never written
    "socialaccount.SocialToken": "token token_secret",  # never written
}


def open_for_blanking() -> None:
    for entry in TABLE:
        frozen.allow_blanking(entry.model, entry.declared)
