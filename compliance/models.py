import uuid
import zoneinfo
from collections.abc import Iterator
from typing import Any, ClassVar

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from core import prepared


def validate_time_zone(name: str) -> None:
    try:
        zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise ValidationError("Use a time zone name such as Europe/Berlin or Asia/Shanghai.") from None


class UserManager(BaseUserManager["User"]):
    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email.strip().lower(), **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_superuser=True, is_manager=True, is_staff=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    """A superuser looks after accounts and jobs. Like anyone else, they see a project only through a grant."""

    email = models.EmailField("e-mail", unique=True)
    # False while the address is only the word of someone who used the public application form.
    email_is_trusted = models.BooleanField(default=True)
    name = models.CharField(max_length=200, blank=True)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    is_active = models.BooleanField("active", default=True)
    is_staff = models.BooleanField("uses the admin", default=False)
    is_manager = models.BooleanField("manager", default=False, help_text="Starts projects and runs the workforce.")
    # Part of every session's hash, so raising it ends all of this person's sessions.
    session_epoch = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        verbose_name = "account"
        constraints = [models.CheckConstraint(condition=Q(email=Lower("email")), name="email_is_lower_case")]

    def __str__(self) -> str:
        return self.name or self.email

    def clean(self) -> None:
        self.email = self.email.lower()

    @property
    def has_joined(self) -> bool:
        """False while they are only invited. Someone who joined through OIDC has no password."""
        return self.has_usable_password() or self.last_login is not None

    @property
    def must_use_oidc(self) -> bool:
        return self.email.rpartition("@")[2] in settings.OIDC_ONLY_DOMAINS

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}.{self.session_epoch}"

    def get_session_auth_fallback_hash(self) -> Iterator[str]:
        return (f"{digest}.{self.session_epoch}" for digest in super().get_session_auth_fallback_hash())


class Client(models.Model):
    name = models.CharField(max_length=200)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class Sensitivity(models.IntegerChoices):
    INTERNAL = 1
    CONFIDENTIAL = 2
    RESTRICTED = 3


SENSITIVITY_HELP = (
    "Confidential asks for two-factor sign-in, cleared experts and two signatures on a release. "
    "Restricted adds grants that expire and a watermark, and closes a task to an expert once their work on it ends."
)


class Role(models.TextChoices):
    """Each value is also the codename of a guardian permission on the project."""

    MANAGER = "manager"
    EXPERT = "expert"
    CLIENT = "client"
    AUDITOR = "auditor"


class Project(models.Model):
    client = models.ForeignKey(Client, models.PROTECT, null=True, blank=True, related_name="projects")
    name = models.CharField(max_length=200)
    sensitivity = models.PositiveSmallIntegerField(
        choices=Sensitivity, default=Sensitivity.INTERNAL, help_text=SENSITIVITY_HELP
    )
    # Lowering the sensitivity takes two managers. These hold what the first one asked for.
    lowering_to = models.PositiveSmallIntegerField(choices=Sensitivity, null=True, blank=True)
    lowering_asked_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    nda_version = models.PositiveIntegerField("NDA version", default=1)
    allows_outside_model = models.BooleanField(default=False)
    # The one built-in project holds exam and practice tasks, and the NDA that admission asks for.
    is_builtin = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        permissions = [(role.value, f"Acts as {role.value}") for role in Role]
        constraints = [
            models.UniqueConstraint(
                fields=["client", "name"],
                name="one_project_name_for_client",
                violation_error_message="This client already has a project with that name.",
            ),
            models.UniqueConstraint(fields=["is_builtin"], condition=Q(is_builtin=True), name="one_builtin_project"),
            models.CheckConstraint(
                condition=Q(is_builtin=True, client=None) | Q(is_builtin=False, client__isnull=False),
                name="project_has_client",
                violation_error_message="Choose a client.",
            ),
            models.CheckConstraint(
                condition=~Q(sensitivity=Sensitivity.RESTRICTED, allows_outside_model=True),
                name="restricted_project_stays_inside",
                violation_error_message="A restricted project never uses an outside model.",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_restricted(self) -> bool:
        return self.sensitivity == Sensitivity.RESTRICTED


class ProjectUserPermission(UserObjectPermissionBase):
    content_object = models.ForeignKey(Project, models.CASCADE)


class ProjectGroupPermission(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Project, models.CASCADE)


class GrantQuerySet(models.QuerySet["Grant"]):
    def live(self) -> "GrantQuerySet":
        return self.filter(Q(expires_at=None) | Q(expires_at__gt=prepared.now()), revoked_at=None)


class Grant(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="grants")
    user = models.ForeignKey(User, models.PROTECT, related_name="grants")
    role = models.CharField(max_length=10, choices=Role)
    granted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    granted_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    objects = GrantQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user", "project", "role"], condition=Q(revoked_at=None), name="one_live_grant"
            )
        ]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} on {self.project}"

    @property
    def was_revoked(self) -> bool:
        """By someone's decision. One that expires gets a `revoked_at` too."""
        return self.revoked_at is not None and (self.expires_at is None or self.revoked_at < self.expires_at)


class Nda(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="ndas")
    version = models.PositiveIntegerField()
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    changeable_fields = ()

    class Meta:
        verbose_name = "NDA"
        constraints = [models.UniqueConstraint(fields=["project", "version"], name="one_nda_version")]

    def __str__(self) -> str:
        return f"NDA of {self.project}, version {self.version}"


class NdaSignature(models.Model):
    nda = models.ForeignKey(Nda, models.PROTECT, related_name="signatures")
    user = models.ForeignKey(User, models.PROTECT, related_name="nda_signatures")
    signed_name = models.CharField(max_length=200)
    signed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "nda"], name="one_signature")]

    def __str__(self) -> str:
        return f"Signature {self.pk}"


class Invitation(models.Model):
    """Lets the holder of its link choose the first password of an account."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.OneToOneField(User, models.PROTECT, related_name="invitation")
    invited_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    expires_at = models.DateTimeField()
    accepted_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Invitation for {self.user}"


class Scope(models.TextChoices):
    READ = "read", "Read"
    LOGS = "logs", "Upload logs"
    WORK = "work", "Work as an expert"
    MANAGE = "manage", "Manage, and read"
    DRAW = "draw", "Draw arms for your users"


class Token(models.Model):
    user = models.ForeignKey(User, models.PROTECT, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    scopes = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True, blank=True)
    last_used_on = models.DateField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name


class IdempotencyKey(models.Model):
    """The answer to a POST, kept for a day so that a retry gets it again instead of a second row."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=200)
    request_digest = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField()
    body = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_idempotency_key")]

    def __str__(self) -> str:
        return self.key


class Webhook(models.Model):
    class Event(models.TextChoices):
        RELEASE_PUBLISHED = "release.published", "A release is published"
        ALERT_RAISED = "alert.raised", "An alert is raised"

    project = models.ForeignKey(Project, models.PROTECT, related_name="webhooks")
    owner = models.ForeignKey(User, models.PROTECT, related_name="webhooks")
    url = models.CharField(max_length=1000)
    events = models.JSONField()
    encrypted_secret = models.TextField()
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Webhook {self.pk}"


class Delivery(models.Model):
    """One message to one webhook. Its id is the `webhook-id` of every try."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.CharField(max_length=60)
    subject = models.CharField(max_length=40)  # the id of the release or alert
    body = models.TextField()
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    is_retried = models.BooleanField(default=True)  # a test is not
    tries = models.JSONField(default=list)  # [{"at": ..., "status": HTTP's or null, "problem": ...}]
    next_try_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["webhook", "event", "subject"], name="one_delivery_of_event")]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"


class AuditEvent(models.Model):
    """Holds ids and codes only. Names and free text live in rows that can be erased."""

    at = models.DateTimeField(default=timezone.now)
    # No database constraints here: checking them would lock the same few rows on every write.
    actor = models.ForeignKey(User, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    project = models.ForeignKey(Project, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    action = models.CharField(max_length=60)
    target_type = models.CharField(max_length=60)
    target_id = models.CharField(max_length=40)
    details = models.JSONField(default=dict)
    sequence = models.PositiveBigIntegerField(null=True, unique=True)
    digest = models.CharField(max_length=64, blank=True)

    changeable_fields = ("sequence", "digest")
    sealed_by = "sequence"

    class Meta:
        indexes = [
            models.Index(fields=["at"], name="audit_by_time"),
            models.Index(fields=["target_type", "target_id"], name="audit_by_target"),
            models.Index(fields=["id"], condition=Q(sequence=None), name="audit_unsealed"),
        ]

    def __str__(self) -> str:
        return self.action


class AuditHead(models.Model):
    """The end of the hash chain, in one row. Sealing locks it, and it shows events cut from the end."""

    sequence = models.PositiveBigIntegerField(default=0)
    digest = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return f"{self.sequence}:{self.digest}"


class ReadFlag(models.Model):
    """One person read unusually much of a project within a day."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    user = models.ForeignKey(User, models.PROTECT, related_name="+", verbose_name="person")
    reads = models.PositiveIntegerField(help_text="The most within one day while the flag was open.")
    since = models.DateTimeField("first read")
    raised_at = models.DateTimeField("raised", default=timezone.now)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    closed_at = models.DateTimeField("closed", null=True, blank=True)
    note = models.TextField("finding", blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], condition=Q(closed_at=None), name="one_open_read_flag")
        ]

    def __str__(self) -> str:
        return f"{self.reads:,} reads by {self.user}"


class RetentionRule(models.Model):
    """A project without a row keeps its content."""

    project = models.OneToOneField(Project, models.PROTECT, related_name="retention_rule")
    days = models.PositiveSmallIntegerField(null=True)
    starts_at = models.DateTimeField()  # a day after it was shortened, so that a slip can be undone

    def __str__(self) -> str:
        return f"Retention rule of {self.project}"


class LegalHold(models.Model):
    """While one is in force, nothing of its project is blanked or removed."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="legal_holds")
    reason = models.TextField()
    placed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    placed_at = models.DateTimeField(default=timezone.now)
    lifted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    lifted_at = models.DateTimeField(null=True)

    changeable_fields = ("lifted_by", "lifted_at")
    sealed_by = "lifted_at"

    def __str__(self) -> str:
        return f"Legal hold {self.pk}"


class Tombstone(models.Model):
    """Says that content was taken out of a row, when and why."""

    class Cause(models.TextChoices):
        RETENTION = "retention"
        PURGE = "purge"
        ERASURE = "erasure"

    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="+")
    cause = models.CharField(max_length=10, choices=Cause)
    target_type = models.CharField(max_length=60)
    target_id = models.CharField(max_length=40)
    at = models.DateTimeField(default=timezone.now)

    changeable_fields = ()

    class Meta:
        indexes = [models.Index(fields=["target_type", "target_id"], name="tombstone_by_target")]

    def __str__(self) -> str:
        return f"Tombstone {self.pk}"


class Purge(models.Model):
    """A search of a project for a secret, and then its removal. The secret is here, encrypted, only until it ends."""

    class Status(models.TextChoices):
        SEARCHING = "searching"
        FOUND = "found", "Waiting for a decision"
        PURGING = "purging"
        DONE = "done"
        NOT_FOUND = "not_found", "Not found"
        CANCELLED = "cancelled"

    UNENDED = (Status.SEARCHING, Status.FOUND, Status.PURGING)

    project = models.ForeignKey(Project, models.PROTECT, related_name="purges")
    encrypted_secret = models.TextField(blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.SEARCHING)
    places = models.JSONField(default=list)  # `jurybox.privacy.search.Place`: models, fields, counts and ids
    removes_unreadable_files = models.BooleanField(default=False)
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    asked_at = models.DateTimeField(default=timezone.now)
    confirmed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(ended_at=None) | Q(encrypted_secret=""), name="ended_purge_forgets")
        ]

    def __str__(self) -> str:
        return f"Purge {self.pk}"


class Erasure(models.Model):
    """Asked for by an expert or a manager, decided by a manager, and carried out by a job."""

    user = models.OneToOneField(User, models.PROTECT, related_name="erasure", verbose_name="expert")
    asked_at = models.DateTimeField("asked", default=timezone.now)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    done_at = models.DateTimeField("done", null=True, blank=True)

    def __str__(self) -> str:
        return f"Erasure of {self.user}"
