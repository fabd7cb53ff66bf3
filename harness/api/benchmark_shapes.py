from rest_framework import serializers

from core.api import IdField
from harness.models import Attempt, Benchmark, BenchmarkExport, BenchmarkRun, BenchmarkTask


class BenchmarkSerializer(serializers.ModelSerializer):
    project = IdField(source="project_id")
    repository = IdField(source="repository_id", required=False, allow_null=True, help_text="Take only its tasks.")
    tasks = serializers.IntegerField(source="task_count", read_only=True)

    class Meta:
        model = Benchmark
        read_only_fields = ["number", "status", "is_shared", "created_at", "frozen_at"]
        fields = ["id", "project", "repository", "note", "tasks", *read_only_fields]
        validators: list = []


class BenchmarkSharingSerializer(serializers.Serializer):
    is_shared = serializers.BooleanField()


class BenchmarkTaskSerializer(serializers.ModelSerializer):
    candidate = IdField(source="task.candidate_id", help_text="The same in every benchmark that holds the task.")
    title = serializers.CharField(source="task.candidate.title")
    revision = serializers.CharField(source="task.revision")
    reference_arm = IdField(source="task.reference_arm_id", allow_null=True)

    class Meta:
        model = BenchmarkTask
        fields = ["id", "candidate", "title", "revision", "reference_arm", "status", "reason"]


class BenchmarkRunSerializer(serializers.ModelSerializer):
    benchmark = IdField(source="benchmark_id", read_only=True)
    arm = IdField(source="arm_id")
    arm_name = serializers.CharField(source="arm.name", read_only=True)

    class Meta:
        model = BenchmarkRun
        read_only_fields = ["discard_reason", "created_at"]
        fields = ["id", "benchmark", "arm", "arm_name", "attempts_per_task", "minutes", *read_only_fields]
        validators: list = []


class TaskShareSerializer(serializers.Serializer):
    estimate = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)
    tasks = serializers.IntegerField(source="n")
    reason = serializers.CharField(allow_null=True, help_text="Why the estimate or its interval is null.")


class StandingSerializer(serializers.Serializer):
    run = BenchmarkRunSerializer()
    is_finished = serializers.BooleanField()
    planned = serializers.IntegerField()
    graded = serializers.IntegerField()
    void = serializers.IntegerField()
    solve_rate = TaskShareSerializer(source="rate")
    by_reference = serializers.DictField(child=TaskShareSerializer(), help_text="By the arm that wrote the reference.")


class VersionChangeSerializer(serializers.Serializer):
    before = BenchmarkRunSerializer()
    after = BenchmarkRunSerializer()
    difference = TaskShareSerializer(source="change.difference")
    gained = serializers.IntegerField(source="change.gained")
    lost = serializers.IntegerField(source="change.lost")
    p_value = serializers.FloatField(source="change.p_value", allow_null=True)
    verdict = serializers.ChoiceField(["better", "worse", "unclear"])


class BenchmarkResultsSerializer(serializers.Serializer):
    arms = StandingSerializer(source="standings", many=True)
    changes = VersionChangeSerializer(source="comparisons", many=True)
    discarded = BenchmarkRunSerializer(many=True)


class AttemptSerializer(serializers.ModelSerializer):
    task = IdField(source="entry_id", help_text="From the benchmark's tasks.")

    class Meta:
        model = Attempt
        fields = [
            *["id", "run", "task", "number", "status", "problem"],
            *["exit_status", "limit", "seconds", "trace", "finished_at"],
        ]


class AttemptRecordSerializer(AttemptSerializer):
    failing = serializers.ListField(child=serializers.CharField(), help_text="Fail-to-pass tests that did not pass.")
    broken = serializers.ListField(child=serializers.CharField(), help_text="Pass-to-pass tests that broke.")

    class Meta:
        model = Attempt
        fields = [*AttemptSerializer.Meta.fields, *Attempt.HEAVY_FIELDS]


class BenchmarkExportSerializer(serializers.ModelSerializer):
    status = serializers.ChoiceField(["building", "ready", "failed"])

    class Meta:
        model = BenchmarkExport
        fields = ["format", "status", "error"]
