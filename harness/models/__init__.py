from harness.models.agents import ArmAgent
from harness.models.curation import Candidate, CuratedTask, Repository
from harness.models.workflows import RunStage, Workflow, WorkflowRun

__all__ = ["ArmAgent", "Candidate", "CuratedTask", "Repository", "RunStage", "Workflow", "WorkflowRun"]
