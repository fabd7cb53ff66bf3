from enum import StrEnum


class Stage(StrEnum):
    LINK = "link"
    PROMPT = "prompt"
    TESTABILITY = "testability"
    BACK_OUT = "back_out"
    FIND_TESTS = "find_tests"
    RELEVANCE = "relevance"
    STABILITY = "stability"
    SANITY = "sanity"
    REFRESH = "refresh"

    @property
    def label(self) -> str:
        return "Back-out" if self is Stage.BACK_OUT else self.replace("_", " ").capitalize()


class Cause(StrEnum):
    """Why a candidate was rejected. Each belongs to one stage."""

    stage: Stage
    label: str

    def __new__(cls, code: str, stage: Stage, label: str) -> "Cause":
        cause = str.__new__(cls, code)
        cause._value_, cause.stage, cause.label = code, stage, label
        return cause

    NOT_MERGED = "not_merged", Stage.LINK, "The change was not merged"
    NO_CHANGE = "no_change", Stage.LINK, "There is no change to back out"
    DOES_NOT_APPLY = "does_not_apply", Stage.LINK, "The change does not fit its snapshot"
    SEVERAL_PROMPTS = "several_prompts", Stage.LINK, "It took more than one prompt"
    SEVERAL_SESSIONS = "several_sessions", Stage.LINK, "It was built from several sessions"
    TEMPLATE = "template", Stage.PROMPT, "The prompt is a template message"
    LEAK = "leak", Stage.PROMPT, "The prompt leaks the answer"
    SECRET = "secret", Stage.PROMPT, "The prompt holds a secret"
    DUPLICATE = "duplicate", Stage.PROMPT, "It repeats another candidate"
    DOCUMENTATION = "documentation", Stage.TESTABILITY, "Documentation only"
    TESTS_ONLY = "tests_only", Stage.TESTABILITY, "Test writing only"
    VISUAL = "visual", Stage.TESTABILITY, "Appearance only"
    CONFLICT = "conflict", Stage.BACK_OUT, "Later changes conflict with the back-out"
    REVERTED = "reverted", Stage.BACK_OUT, "The change is no longer in the code"
    NO_TESTS = "no_tests", Stage.FIND_TESTS, "No tests were found"
    IRRELEVANT = "irrelevant", Stage.RELEVANCE, "The tests do not reach the change"
    FLAKY = "flaky", Stage.STABILITY, "The deciding tests are flaky"
    FAILING = "failing", Stage.STABILITY, "The tests fail even with the change"
    NO_FAIL_TO_PASS = "no_fail_to_pass", Stage.STABILITY, "The tests pass even without the change"
    SOLVED_BY_NOTHING = "solved_by_nothing", Stage.SANITY, "Doing nothing solves it"
    REFERENCE_FAILS = "reference_fails", Stage.SANITY, "The real change does not solve it"


class Rejection(Exception):
    """Ends the pipeline. It is a result, not a fault."""

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(reason)
        self.cause, self.reason = cause, reason


def some(names: list[str], most: int = 3) -> str:
    """A few of the names, for a reason."""
    shown = ", ".join(name[:200] for name in names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown
