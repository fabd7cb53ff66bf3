"""Runs code that nobody has vetted, in bubblewrap. Nothing here imports Django.

    with trees.scratch() as folder:
        result = Sandbox(hidden=[references]).run(["pytest", "-q"], workspace=folder)

Whatever a command leaves in a writable folder is untrusted too: reach it through `trees`, and run git on it only
inside a sandbox.
"""

from harness.sandbox import trees
from harness.sandbox.agents import Agent, AgentRun, run_agent
from harness.sandbox.limits import Limit, Limits
from harness.sandbox.mounts import WORKSPACE, Mount
from harness.sandbox.running import Result, Sandbox, missing_sandbox, require_sandbox

__all__ = [
    "WORKSPACE",
    "Agent",
    "AgentRun",
    "Limit",
    "Limits",
    "Mount",
    "Result",
    "Sandbox",
    "missing_sandbox",
    "require_sandbox",
    "run_agent",
    "trees",
]
