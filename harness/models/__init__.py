from harness.models.agents import ArmAgent
from harness.models.benchmarks import Attempt, Benchmark, BenchmarkExport, BenchmarkRun, BenchmarkTask
from harness.models.curation import Candidate, CuratedTask, Repository
from harness.models.workflows import RunStage, Workflow, WorkflowRun

__all__ = [
    "ArmAgent",
    "Attempt",
    "Benchmark",
    "BenchmarkExport",
    "BenchmarkRun",
    "BenchmarkTask",
    "Candidate",
    "CuratedTask",
    "Repository",
    "RunStage",
    "Workflow",
    "WorkflowRun",
]
