"""Stage 3: fixes, features and refactors stay. Documentation, test writing and changes of appearance go."""

import re

from harness.curation.changes import Change
from harness.curation.model import Ask, classify_request
from harness.curation.paths import Kind
from harness.curation.stages import Cause, Rejection, some

_ASKS = r"(please )?(add|write|update|improve|expand|create)( (a|an|the|some|more|missing|new))* "
# Only a prompt of one clause is judged by its words: "Add tests for X and fix what they find" is a fix.
_ONE_CLAUSE = r"( (for|to|of|about|on|covering|with)( (?!(and|then|also|fix|so|but)\b)[\w`'\"./()-]*[\w`'\")])+)?\.?"
_REQUESTS = {
    Cause.DOCUMENTATION: re.compile(_ASKS + r"(docs|documentation|readme(\.md)?|changelog)" + _ONE_CLAUSE, re.I),
    Cause.TESTS_ONLY: re.compile(_ASKS + r"((unit|integration|regression) )?tests?" + _ONE_CLAUSE, re.I),
}
_WANTS = {
    Cause.DOCUMENTATION: "documentation",
    Cause.TESTS_ONLY: "tests",
    Cause.VISUAL: "a change of appearance",
}


def check_change(change: Change) -> None:
    if change.of_kind(Kind.CODE):
        return
    tests, looks, texts = (change.of_kind(kind) for kind in (Kind.TEST, Kind.VISUAL, Kind.DOCUMENTATION))
    if looks:
        cause, what, files = Cause.VISUAL, "styles and images", looks
    elif texts:
        cause, what, files = Cause.DOCUMENTATION, "documentation, comments or housekeeping", texts
    else:
        cause, what, files = Cause.TESTS_ONLY, "tests", tests
    what += " and tests" if tests and files is not tests else ""
    raise Rejection(cause, f"The change is not testable: it touches only {what} ({some([f.path for f in files])}).")


def check_request(prompt: str, ask: Ask | None, decided_by: dict[str, str]) -> None:
    kind = classify_request(ask, prompt) if ask else None
    if kind:
        decided_by["testability"] = "model"
        cause = next((cause for cause in _WANTS if cause == kind), None)
    else:
        cause = next((cause for cause, words in _REQUESTS.items() if words.fullmatch(prompt.strip())), None)
    if cause:
        raise Rejection(cause, f"The request is not testable: it asks only for {_WANTS[cause]}.")
