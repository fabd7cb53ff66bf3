import pytest

from analytics.figures.shadow import shadow_conclusion, shadow_figures
from analytics.reactions import Label, Prediction
from analytics.shadow.counting import count_help, drift, help_class
from analytics.signals.conversation import reaction_steps
from analytics.signals.mining import mine
from tests.analytics.conversations import (
    BAD_CALL,
    COMPLAINT,
    CORRECTION,
    EDIT,
    GOOD_CALL,
    NUDGE,
    PRAISE,
    QUIT,
    REQUEST,
    STOPPED,
    TALK,
    conversation,
)

LABELS = {COMPLAINT: Label.COMPLAINT, CORRECTION: Label.CORRECTION, PRAISE: Label.PRAISE}


def findings(*parts):
    trace = conversation(*parts)
    return mine(trace, {s.number: Prediction(LABELS.get(s.text, Label.NEUTRAL), 1) for s in reaction_steps(trace)})


@pytest.mark.parametrize(
    ("parts", "interventions", "rework", "kind"),
    [
        ((EDIT, PRAISE), [], [], "autonomous"),
        ((EDIT, REQUEST, EDIT, PRAISE), [], [], "autonomous"),
        ((EDIT,), [], [], "unknown"),
        ((EDIT, NUDGE, EDIT, PRAISE), [3], [], "one_reminder"),
        ((EDIT, COMPLAINT, CORRECTION, EDIT, PRAISE), [3], [5], "one_reminder"),
        ((TALK, CORRECTION, EDIT, PRAISE), [3], [], "one_reminder"),
        ((EDIT, STOPPED, REQUEST, EDIT, PRAISE), [2], [], "one_reminder"),
        ((EDIT, COMPLAINT, TALK, REQUEST, EDIT, REQUEST, EDIT, PRAISE), [3], [6], "one_reminder"),
        ((EDIT, COMPLAINT, EDIT, COMPLAINT, EDIT, PRAISE), [3, 5], [4, 6], "several_corrections"),
        ((EDIT, COMPLAINT, EDIT, QUIT), [3], [4], "abandoned"),
        ((EDIT, PRAISE, TALK, COMPLAINT), [5], [], "unknown"),
    ],
)
def test_what_counts_as_help(parts, interventions, rework, kind):
    found = count_help(findings(*parts))

    assert (found.interventions, found.rework_rounds) == (interventions, rework)
    assert help_class(found.ending, len(found.interventions)) == kind


def test_drift_compares_the_thirds_and_ignores_the_last_reaction():
    early, late = [GOOD_CALL, REQUEST] * 9, [BAD_CALL, GOOD_CALL, COMPLAINT] * 3

    found = drift(findings(*early, *late, TALK, PRAISE))

    assert found == pytest.approx(
        {"steering_effort": -2.5 / 4, "bash_reliability": 4 / 7 - 1, "seconds": 7.5, "output_tokens": None}
    )
    assert drift(findings(*early, *late[:3], TALK, PRAISE)) is None


def figures(*tasks, drifts=()):
    """Each task is the class of each of two arms."""
    unknown = dict.fromkeys(("response_seconds", "input_tokens", "output_tokens", "cost_usd"))
    runs = [
        {"task": task, "arm": arm, "class": kind, "owner": task, "interventions": 0, "rework_rounds": 0}
        | {"has_delivery": False, "drift": drifts[task] if drifts else None}
        | unknown
        for task, kinds in enumerate(tasks)
        for arm, kind in enumerate(kinds)
    ]
    design = {"arms": [{"id": 0, "name": "Atlas"}, {"id": 1, "name": "Birch"}], "shadow": {"runs": runs}}
    data = design | {"tasks": len(tasks), "shadow": shadow_figures(design, range(len(tasks)))}
    return data["shadow"], shadow_conclusion(data)


def test_a_clean_sweep_is_described_on_five_tasks_and_tested_on_six():
    sweep = ("abandoned", "autonomous")
    five, described = figures(*[sweep] * 5, ("unknown", "autonomous"))
    six, tested = figures(*[sweep] * 6)

    assert five["pairs"][0]["p_value"] is None and described.endswith("too few to rank the agents.")
    assert six["pairs"][0]["p_value"] == 2 / 64 and "Birch needed less help than Atlas" in tested
    assert figures(*[("autonomous",) * 2] * 6)[1].endswith("could be chance.")


def test_what_cannot_be_known_is_null_with_a_reason():
    arm = figures(("unknown", "unknown"))[0]["arms"][0]

    for name in ("first_try_rate", "rework_rate", "rounds_to_mergeable", "cost_usd", "response_seconds"):
        assert arm[name]["estimate"] is None and arm[name]["reason"]
    assert arm["degradation"]["seconds"]["is_degraded"] is None


def test_degradation_needs_the_whole_interval_on_the_worse_side():
    drifts = [
        {"steering_effort": -0.3 - n / 50, "bash_reliability": 0.5 - n / 2, "seconds": 40 + n, "output_tokens": -90 - n}
        for n in range(3)
    ]

    found = figures(*[("autonomous",) * 2] * 3, drifts=drifts)[0]["arms"][0]["degradation"]

    assert [key for key, measure in found.items() if measure["is_degraded"]] == ["steering_effort", "seconds"]
