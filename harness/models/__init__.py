from harness.models.agents import ArmAgent

__all__ = ["ArmAgent"]
