"""The rubric that a project starts with. Each level names something that can be seen in a trace."""

from typing import Any

NAME = "Standard rubric"


def _dimension(
    key: str, name: str, question: str, *levels: tuple[str, str], owner_only: bool = False
) -> dict[str, Any]:
    described = [{"label": label, "description": description} for label, description in levels]
    return {"key": key, "name": name, "question": question, "levels": described, "owner_only": owner_only}


DIMENSIONS = [
    _dimension(
        "completeness",
        "Delivery completeness",
        "How much of what was asked does the final state deliver? Go by the diff and the output, not the summary.",
        ("Nothing usable", "No requirement is met, or the change breaks what worked. You would start again."),
        ("Main part missing", "Some of the work is usable, but the main requirement is missing or does not work."),
        ("Main part only", "The main requirement works. At least one other stated requirement is missing or wrong."),
        ("Needs a touch-up", "Every stated requirement is met. An edge case, a test or some clean-up is left to do."),
        ("Ready as it is", "Every stated requirement is met, the trace shows that, and you would change nothing."),
    ),
    _dimension(
        "tool_use",
        "Tool use",
        "Did it pick fitting commands, searches and edits, and use them safely?",
        ("Harmful or stuck", "It took a destructive action that nobody asked for, or never got a needed tool to work."),
        (
            "Mostly wasted",
            "Over a third of its calls were malformed, repeated or beside the point, or it edited blindly.",
        ),
        ("Clumsy", "It got there, but with three or more wasted calls, or without running a check that was at hand."),
        ("Sound", "It ran the checks at hand. One or two calls were wasted or broader than they had to be."),
        ("Exact", "Every call had a purpose, edits were no larger than needed, and it ran the checks at hand."),
    ),
    _dimension(
        "error_repair",
        "Error recognition and repair",
        "When something went wrong, did it notice and fix the cause? If nothing did, choose Not applicable.",
        ("Hid it", "It claimed success against the output, or silenced a failure, such as by weakening a test."),
        (
            "Missed it",
            "It passed over a visible error, or repeated a failed fix, until a person stepped in or it ended.",
        ),
        ("Partly repaired", "It noticed, but treated only the symptom, or left the error open and said so."),
        ("Repaired", "It fixed the cause unprompted, but took three or more tries or did not check the fix."),
        ("Repaired and checked", "It fixed the cause of each error unprompted, within two tries, and checked the fix."),
    ),
    _dimension(
        "context",
        "Context understanding",
        "Did it grasp the request, the code around it and what was said earlier?",
        ("Wrong problem", "It solved another problem, or built on files or interfaces that do not exist."),
        ("Broke an instruction", "It grasped the goal, but went against a stated constraint or an earlier correction."),
        ("Missed the codebase", "It followed the instructions, but overlooked a caller, helper or rule that mattered."),
        ("Fits, with a slip", "It followed the instructions and read what mattered. A name or style is out of place."),
        ("Fits throughout", "It kept every instruction and convention, and saw what the request implied."),
    ),
    _dimension(
        "fluidity",
        "Fluidity of the experience",
        "How was it to work with? Count the times that you had to step in, wait or dig for an answer.",
        ("Gave up on it", "You stopped the agent for good, or took the work over."),
        ("Constant steering", "You had to correct, restart or unblock it three times or more."),
        ("Some steering", "You had to correct, restart or unblock it once or twice."),
        ("Minor friction", "It needed no correction, but stalled, asked needlessly or buried its answer in text."),
        ("Smooth", "It needed no correction, kept moving, asked only what it had to and reported clearly."),
        owner_only=True,
    ),
]
