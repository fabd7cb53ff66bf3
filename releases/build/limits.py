"""What a reader should know before relying on a release."""

from typing import Any

from qa.gate.checks import counted


def limits_of(quality: dict[str, Any]) -> list[str]:
    tasks, pool, gate = quality["tasks"], quality["pool"], quality["gate"]
    limits = ["The people, arms and judgments are simulated for a demonstration."] * quality["release"]["is_simulated"]
    if source := quality["release"]["imported_from"]:
        limits.append(
            f"The judgments were imported from {source}. Jurybox did not admit the raters, keep them blind or see the "
            "runs, and one stack and difficulty were given for all tasks."
        )
    if waived := sum(bool(check["waiver"]) for check in gate["checks"]):
        limits.append(f"The round did not pass {counted(waived, 'check')} of its gate. The report gives each waiver.")
    limits += gate["disclosures"]
    limits.append(
        f"The results rest on {counted(tasks['released'], 'task')} and {counted(pool['experts'], 'expert')}. "
        "The tasks are not a random sample of all software work."
    )
    if unreviewed := tasks["released"] - tasks["reviewed"]:
        limits.append(f"One expert alone judged {counted(unreviewed, 'task')}.")
    if not source and (sighted := pool["judgments"] - pool["blind_judgments"]):
        limits.append(f"In {counted(sighted, 'judgment')} the expert was not blind, and may have known the arm.")
    if ended := tasks["dropped"] + tasks["withdrawn"]:
        limits.append(f"The release leaves out {counted(ended, 'dropped or withdrawn task')}.")
    limits.append("Secrets and experts' names are masked by pattern, which can miss one.")
    return limits
