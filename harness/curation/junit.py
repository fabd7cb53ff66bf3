"""Reads JUnit XML, in the dialects that test runners write."""

import re
from dataclasses import dataclass
from enum import StrEnum
from xml.etree import ElementTree

from core.errors import RuleError

# Runners copy a test's output into their reports, terminal colours and all.
_FORBIDDEN_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0*1[bB]|0*27|x?0+);")
# Among a case's calls: changed code may have run where no single test can be credited with it.
ELSEWHERE = "*"


class Outcome(StrEnum):
    PASSED = "passed"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True)
class Case:
    outcome: Outcome
    name: str
    place: str  # its file, or failing that its class or suite
    message: str = ""
    calls: frozenset[str] | None = None  # the changed functions that it ran, where that was measured


def read_junit(report: bytes, workspace: str = "") -> dict[str, Case]:
    """The cases by id. Of several with one id, the worst stands."""
    if not report.startswith((b"\xff\xfe", b"\xfe\xff")):
        report = _FORBIDDEN_IN_XML.sub(b"", report).lstrip()
    try:
        root = ElementTree.fromstring(report)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise RuleError(f"The test report is not JUnit XML: {error}.") from None
    cases: dict[str, Case] = {}
    waiting: list[tuple[ElementTree.Element, str, str]] = [(root, "", "")]
    while waiting:
        element, suite, file = waiting.pop()
        file = (element.get("file") or element.get("filepath") or file).removeprefix(f"{workspace}/")
        if element.tag == "testcase":
            add_case(cases, *_read_case(element, suite, file))
        else:
            if element.tag == "testsuite":
                suite = " > ".join(filter(None, [suite, element.get("name", "")]))[:1000]
            waiting += [(child, suite, file) for child in reversed(element)]
    return cases


def add_case(cases: dict[str, Case], test: str, case: Case) -> None:
    order = list(Outcome)
    if test not in cases or order.index(case.outcome) > order.index(cases[test].outcome):
        cases[test] = case


def _read_case(element: ElementTree.Element, suite: str, file: str) -> tuple[str, Case]:
    notes = {note.get("name"): note.get("value", "") for note in element.iterfind("properties/property")}
    problem = next((child for child in element if child.tag in ("failure", "error")), None)
    skip = element.find("skipped")
    if problem is not None:
        lines = (problem.text or "").strip().splitlines()
        message = problem.get("message", "")
        outcome, message = Outcome.FAILED, lines[-1] if lines and message in ("", "collection failure") else message
    elif skip is not None and skip.get("type") != "pytest.xfail":  # an expected failure passes, as in SWE-bench
        outcome, message = Outcome.SKIPPED, skip.get("message", "")
    else:
        outcome, message = Outcome.PASSED, ""
    name, group = element.get("name", ""), element.get("classname", "")
    if group in ("", "test"):  # Node's own reporter gives every case the class "test"
        group = suite
    test = notes.get("jurybox.id") or "::".join(dict.fromkeys(filter(None, [file, group, name])))
    place = test.partition("::")[0] if "jurybox.id" in notes else file or group
    calls = frozenset(notes["jurybox.calls"].split()) if "jurybox.calls" in notes else None
    return test, Case(outcome, name, place, message[:300], calls)
