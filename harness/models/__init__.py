from harness.models.agents import ArmAgent
from harness.models.curation import Candidate, CuratedTask, Repository

__all__ = ["ArmAgent", "Candidate", "CuratedTask", "Repository"]
