"""Loads each subject's jobs, subscribers and workbench panels."""

import qa.check_jobs
import qa.exams.jobs
import qa.gate.running
import qa.track_records
import qa.verdicts.comparison
import qa.verdicts.jobs  # noqa: F401
