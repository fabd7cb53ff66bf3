"""Loads each subject's jobs, subscribers and workbench panels."""

import qa.gate.running
import qa.verdicts.jobs  # noqa: F401
