"""Stage 7: sort the tests by how they behave on each side of the change."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from harness.curation.junit import Case, Outcome


class Behaviour(StrEnum):
    FAIL_TO_PASS = "fail_to_pass"
    PASS_TO_PASS = "pass_to_pass"
    FLAKY = "flaky"
    FAILING = "failing"  # with the change
    SKIPPED = "skipped"


def sort_tests(
    tests: Iterable[str], before: Sequence[Mapping[str, Case]], after: Sequence[Mapping[str, Case]]
) -> dict[str, Behaviour]:
    return {test: _behaviour(_outcomes(test, before), _outcomes(test, after)) for test in tests}


def _outcomes(test: str, runs: Sequence[Mapping[str, Case]]) -> set[Outcome]:
    """A test that did not load has failed."""
    return {run[test].outcome if test in run else Outcome.FAILED for run in runs}


def _behaviour(before: set[Outcome], after: set[Outcome]) -> Behaviour:
    if len(before) > 1 or len(after) > 1:
        return Behaviour.FLAKY
    if after == {Outcome.FAILED}:
        return Behaviour.FAILING
    if Outcome.SKIPPED in before | after:
        return Behaviour.SKIPPED
    return Behaviour.FAIL_TO_PASS if before == {Outcome.FAILED} else Behaviour.PASS_TO_PASS
