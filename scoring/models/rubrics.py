from django.db import models
from django.utils import timezone

from compliance.models import Project, User
from tasks.models import Round, Study


class Rubric(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="rubrics")
    name = models.CharField(max_length=200)
    is_default = models.BooleanField("default", default=False)  # asked by the studies that have chosen none

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project"], condition=models.Q(is_default=True), name="one_default_rubric"),
            models.UniqueConstraint(
                fields=["project", "name"], name="one_rubric_name", violation_error_message="That name is taken."
            ),
        ]

    def __str__(self) -> str:
        return self.name


class RubricVersion(models.Model):
    """Never changes. An edit makes the next one."""

    rubric = models.ForeignKey(Rubric, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    changeable_fields = ()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rubric", "number"], name="one_rubric_version")]

    def __str__(self) -> str:
        return f"{self.rubric}, version {self.number}"


class Dimension(models.Model):
    version = models.ForeignKey(RubricVersion, models.CASCADE, related_name="dimensions")
    key = models.SlugField(max_length=60, db_index=False)  # the same across versions
    position = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=100)
    question = models.TextField(blank=True)
    levels = models.JSONField()  # what each score means, from 1 up: [{"label": ..., "description": ...}]
    owner_only = models.BooleanField(default=False)  # which also keeps it out of the agreement gate

    changeable_fields = ()

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["version", "key"], name="one_dimension_key")]

    def __str__(self) -> str:
        return self.name


class FormRules(models.Model):
    scores_each_turn = models.BooleanField("ask for scores on each turn too", default=False)
    reason_for_each_run = models.BooleanField("require a reason for each run", default=True)
    reason_for_extreme_scores = models.BooleanField("require a reason for the lowest and highest scores", default=True)

    class Meta:
        abstract = True


class StudyRubric(FormRules):
    """What a study's next rounds will ask. A study without one uses its project's default rubric."""

    study = models.OneToOneField(Study, models.PROTECT, related_name="rubric_choice")
    rubric = models.ForeignKey(Rubric, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"Rubric of {self.study}"


class RoundRubric(FormRules):
    """The version and rules that a round pinned when it opened."""

    round = models.OneToOneField(Round, models.PROTECT, related_name="rubric_pin")
    version = models.ForeignKey(RubricVersion, models.PROTECT, related_name="pins")

    changeable_fields = ()

    def __str__(self) -> str:
        return str(self.version)
