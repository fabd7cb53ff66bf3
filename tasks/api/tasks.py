from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.access import STAFF_ROLES
from compliance.endpoints import Endpoint, ListEndpoint
from core.api import PageFilters, ReasonSerializer
from experts.api import StackField
from experts.models import LEVELS
from tasks.access import access_round, access_task
from tasks.importing.rows import PRIORITIES
from tasks.models import Category, Run, Task
from tasks.services import grading, intake

SUMMARY = ["id", "round", "key", "title", "purpose", "origin", "station", "grade", "stack", "category", "difficulty"]


class TaskSummarySerializer(serializers.ModelSerializer):
    stack = StackField()

    class Meta:
        model = Task
        fields = [*SUMMARY, "created_at", "settled_at"]


class TaskRunSerializer(serializers.ModelSerializer):
    class Meta:
        model = Run
        fields = ["arm", "outcome"]


class TaskSerializer(TaskSummarySerializer):
    runs = serializers.SerializerMethodField(help_text="Those that reviewers judge.")

    class Meta:
        model = Task
        fields = list(dict.fromkeys([*TaskSummarySerializer.Meta.fields, *intake.DESCRIPTION, "priority", "runs"]))

    @extend_schema_field(TaskRunSerializer(many=True))
    def get_runs(self, task: Task) -> Any:
        return TaskRunSerializer(task.runs.filter(is_counted=True).only("task", "arm", "outcome"), many=True).data


class TaskDescriptionSerializer(serializers.ModelSerializer):
    stack = StackField()

    class Meta:
        model = Task
        fields = intake.DESCRIPTION
        extra_kwargs = {
            "title": {"required": False, "help_text": "Without one, the start of the prompt."},
            "accepted_change": {"trim_whitespace": False},
        }


class NewTaskSerializer(TaskDescriptionSerializer):
    key = serializers.CharField(max_length=200, required=False, help_text="Your own id for it, unique in the round.")
    priority = serializers.IntegerField(min_value=PRIORITIES[0], max_value=PRIORITIES[-1], required=False)

    class Meta(TaskDescriptionSerializer.Meta):
        fields = ["key", *intake.DESCRIPTION, "difficulty", "priority"]


class GradeSerializer(serializers.Serializer):
    difficulty = serializers.ChoiceField(list(LEVELS), required=False, help_text="Without it, the suggested one.")
    stack = StackField(required=False)


class TaskFilters(PageFilters):
    key = serializers.CharField(required=False)
    purpose = serializers.ChoiceField(Task.Purpose.choices, required=False)
    station = serializers.ChoiceField(Task.Station.choices, required=False)
    grade = serializers.ChoiceField(Task.Grade.choices, required=False)
    category = serializers.ChoiceField(Category.choices, required=False)
    difficulty = serializers.ChoiceField(list(LEVELS), required=False)
    stack = StackField(required=False)


class Tasks(ListEndpoint):
    """The round's tasks, without their long texts. For its managers and auditors."""

    serializer_class = TaskSummarySerializer
    filters = TaskFilters

    def rows(self, round_id: int) -> QuerySet[Task]:
        return access_round(self.actor, round_id, *STAFF_ROLES).tasks.light().select_related("stack")

    @extend_schema(request=NewTaskSerializer, responses={201: TaskSerializer})
    def post(self, request: Request, round_id: int) -> Response:
        """Add one graded task, which is routed to an owner. For many, or for tasks with traces, use an import."""
        access_round(self.actor, round_id)
        task = intake.add_task(actor=self.actor, round_id=round_id, **self.body(NewTaskSerializer))
        return Response(TaskSerializer(task).data, status=201)


class TaskEndpoint(Endpoint):
    serializer_class = TaskSerializer


class OneTask(TaskEndpoint):
    def get(self, request: Request, task_id: int) -> Response:
        return self.show(access_task(self.actor, task_id, *STAFF_ROLES))


class GradeTask(TaskEndpoint):
    @extend_schema(request=GradeSerializer)
    def post(self, request: Request, task_id: int) -> Response:
        """Confirm the task's difficulty and stack, or set others."""
        access_task(self.actor, task_id)
        return self.show(grading.confirm_grade(actor=self.actor, task_id=task_id, **self.body(GradeSerializer)))


class DropTask(TaskEndpoint):
    @extend_schema(request=ReasonSerializer)
    def post(self, request: Request, task_id: int) -> Response:
        """Take the task off the line. Reports count it as dropped."""
        access_task(self.actor, task_id)
        grading.drop_task(actor=self.actor, task_id=task_id, **self.body(ReasonSerializer))
        return self.show(access_task(self.actor, task_id))


urlpatterns = [
    path("rounds/<int:round_id>/tasks/", Tasks.as_view(), name="api_tasks"),
    path("tasks/<int:task_id>/", OneTask.as_view(), name="api_task"),
    path("tasks/<int:task_id>/grade/", GradeTask.as_view(), name="api_grade_task"),
    path("tasks/<int:task_id>/drop/", DropTask.as_view(), name="api_drop_task"),
]
