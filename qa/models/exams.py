from django.db import models
from django.db.models import Q
from django.utils import timezone

from experts.models import ExamResult, Expert
from tasks.models import Assignment, Task


class ExamItem(models.Model):
    """A task of the built-in project, for the exam or for practice. Its answer is the task's `reference`."""

    task = models.OneToOneField(Task, models.PROTECT, related_name="exam_item")
    is_active = models.BooleanField("in use", default=False)  # never before it has an answer
    is_starter = models.BooleanField("starter item", default=False)

    def __str__(self) -> str:
        return str(self.task)


class ExamAttempt(models.Model):
    expert = models.ForeignKey(Expert, models.PROTECT, related_name="exam_attempts")
    pass_mark = models.PositiveSmallIntegerField("pass mark (%)")  # as it stood at the start
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    # Null while it is under way, and for good if a manager moved the applicant on before it was finished.
    result = models.OneToOneField(ExamResult, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["expert"], condition=Q(ended_at=None), name="one_attempt_under_way")
        ]

    def __str__(self) -> str:
        return f"Exam of {self.expert}"


class ExamEntry(models.Model):
    """One item in one attempt."""

    attempt = models.ForeignKey(ExamAttempt, models.PROTECT, related_name="entries")
    assignment = models.OneToOneField(Assignment, models.PROTECT, related_name="+")
    # As graded, since an answer can be corrected later: [{"dimension", "value", "tolerance", "given", "is_right"}]
    marks = models.JSONField(default=list)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return str(self.assignment.task)
