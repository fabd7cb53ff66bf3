"""A workflow's report, as charts with their tables."""

from collections.abc import Iterator
from typing import Any

from analytics.exhibits.parts import Exhibit, Panel, count, figure, interval_panels, mark, span, text
from analytics.wording import SHARE
from harness.workflows.failures import FailureType

Data = dict[str, Any]
SCORE, GAIN, WHOLE, POINTS = "{:.1f}", "{:+.1f}", "{:,.0f}", "{:+.0%}"
MODE_TONES = {"recovery": "brand", "cascade": "warn"}
MODE_LEGEND = [(tone, f"{mode.capitalize()} mode") for mode, tone in MODE_TONES.items()]
SPENDING = {"seconds": "{:,.1f}", "tokens": WHOLE, "cost_usd": "{:,.2f}", "commands": SCORE}
SPENDING_COLUMNS = ["Seconds", "Tokens", "Cost (USD)", "Commands"]


def workflow_exhibits(report: Data) -> list[Exhibit]:
    arms = report["arms"]
    exhibits = [draw(arms) for draw in (_overall, _completion, _gain, _propagation, _failures, _spending)]
    return [exhibit for exhibit in exhibits if exhibit.rows]


def _modes(arms: list[Data]) -> Iterator[tuple[Data, str, Data]]:
    return ((arm, mode, figures) for arm in arms for mode, figures in arm["modes"].items())


def _mode_mark(place: int, label: str, interval: Data, mode: str) -> Data:
    return mark(place, label, interval, MODE_TONES[mode], list(MODE_TONES).index(mode))


def _named(name: str, marks: list[Data], **options: Any) -> list[Panel]:
    return [Panel(panel.draw, name) for panel in interval_panels(marks, title=f"{name}: {options['axis']}", **options)]


def _overall(arms: list[Data]) -> Exhibit:
    marks = [_mode_mark(arms.index(arm), arm["name"], each["mean_reward"], mode) for arm, mode, each in _modes(arms)]
    names = ("mean_reward", "weighted_mean", "unaided_depth", "efficiency_index")
    return Exhibit(
        "reward",
        "Mean reward",
        "The weighted mean of the stages' scores, in which a stage that began from a swapped input weighs a sixth "
        "less. Unaided depth counts the stages passed before the first failure. The efficiency index also rewards "
        "staying under the budgets, so never rank by it alone. Intervals are 95%, over runs.",
        ["Arm", "Mode", "Runs", "Mean reward", "Plain weighted mean", "Unaided depth", "Efficiency index"],
        [
            [text(arm["name"]), text(mode.capitalize()), count(each["runs"]), *(figure(each[n], SCORE) for n in names)]
            for arm, mode, each in _modes(arms)
        ],
        interval_panels(marks, title="Mean reward of each arm", axis="Mean reward", domain=[0, 100]),
        MODE_LEGEND,
    )


def _completion(arms: list[Data]) -> Exhibit:
    panels, rows = [], []
    for arm in arms:
        marks = []
        for mode, figures in arm["modes"].items():
            for place, stage in enumerate(figures["stages"]):
                marks.append(_mode_mark(place, stage["name"], stage["completion"], mode))
                about = [text(arm["name"]), text(mode.capitalize()), text(stage["name"]), count(figures["runs"])]
                shares = [figure(stage[name], SHARE) for name in ("completion", "perfect")]
                rows.append([*about, *shares, figure(stage["score"], SCORE), figure(stage["lift"], SHARE)])
        panels += _named(arm["name"], marks, axis="Share of runs that pass", domain=[0, 1], style="%")
    note = (
        "The share of runs that reach each stage's pass mark. Lift is the share of the way from doing nothing to 100."
    )
    columns = ["Arm", "Mode", "Stage", "Runs", "Passed", "Perfect", "Score", "Lift"]
    return Exhibit("completion", "Completion by stage", note, columns, rows, panels, MODE_LEGEND, is_folded=True)


def _gain(arms: list[Data]) -> Exhibit:
    marks = [mark(place, arm["name"], arm["recovery_gain"]) for place, arm in enumerate(arms)]
    domain = span(marks, around=[0, 10], step=10)
    return Exhibit(
        "recovery-gain",
        "Recovery gain",
        "The plain weighted mean in recovery mode, less that in cascade mode: what an arm loses to its own earlier "
        "failures.",
        ["Arm", "Runs", "Recovery mode", "Cascade mode", "Recovery gain"],
        [
            [text(arm["name"]), count(arm["recovery_gain"]["n"])]
            + [figure(arm["modes"].get(mode, {}).get("weighted_mean"), SCORE) for mode in MODE_TONES]
            + [figure(arm["recovery_gain"], GAIN)]
            for arm in arms
        ],
        interval_panels(marks, title="Recovery gain of each arm", axis="Points", domain=domain, zero=True),
    )


def _propagation(arms: list[Data]) -> Exhibit:
    panels, rows = [], []
    for arm in arms:
        marks = [mark(place, row["name"], row["difference"]) for place, row in enumerate(arm["propagation"])]
        panels += _named(arm["name"], marks, axis="Cascade less recovery", domain=[-1, 1], style="%", zero=True)
        for row in arm["propagation"]:
            shares = [figure(row[mode], SHARE, unit="run") for mode in ("cascade", "recovery")]
            rows.append([text(arm["name"]), text(row["name"]), *shares, figure(row["difference"], POINTS)])
    note = (
        "Among runs in which an earlier stage failed: how much more often a stage fails when the faulty output is "
        "passed on than when it is swapped. It takes such a run in each mode."
    )
    columns = ["Arm", "Stage", "Fails in cascade mode", "Fails in recovery mode", "Propagation"]
    return Exhibit("propagation", "Failure propagation", note, columns, rows, panels, is_folded=True)


def _failures(arms: list[Data]) -> Exhibit:
    panels, rows = [], []
    for arm in arms:
        kinds = [(FailureType(row["type"]).label, row) for row in arm["failure_types"]]
        marks = [mark(place, label, row["share_of_first_failures"], "bad") for place, (label, row) in enumerate(kinds)]
        panels += _named(arm["name"], marks, axis="Share of first failures", domain=[0, 1], style="%")
        for label, row in kinds:
            if row["stages"]:
                share = figure(row["share_of_first_failures"], SHARE, unit="run")
                rows.append([text(arm["name"]), text(label), count(row["stages"]), count(row["first_failures"]), share])
    note = (
        "The main cause of each failed stage, by rules on the agent's exit and trace. Later failures often follow "
        "from the first, so the chart counts each run once. Work that is simply wrong is unclassified."
    )
    columns = ["Arm", "Type", "Failed stages", "First failures", "Share of first failures"]
    return Exhibit("failure-types", "Failure types", note, columns, rows, panels, is_folded=True)


def _spending(arms: list[Data]) -> Exhibit:
    rows = [
        [text(arm["name"]), text(mode.capitalize()), text(stage.get("name", "Whole run"))]
        + [figure(stage[name], style, unit="run") for name, style in SPENDING.items()]
        for arm, mode, figures in _modes(arms)
        for stage in [figures, *figures["stages"]]
    ]
    every = [stage for _, _, figures in _modes(arms) for stage in figures["stages"]]
    name = "tokens" if any(stage["tokens"]["n"] for stage in every) else "seconds"
    panels, domain = [], span([stage[name] for stage in every], around=[0, 1])
    for arm in arms:
        stages = [(mode, *each) for mode, figures in arm["modes"].items() for each in enumerate(figures["stages"])]
        marks = [_mode_mark(place, stage["name"], stage[name], mode) for mode, place, stage in stages]
        panels += _named(arm["name"], marks, axis=name.capitalize(), domain=domain, style=",~f")
    note = "Means over runs. Time is the agent's own, without grading. The rest comes from its traces."
    columns = ["Arm", "Mode", "Stage", *SPENDING_COLUMNS]
    return Exhibit(
        "spending", "Time, tokens, cost and commands", note, columns, rows, panels, MODE_LEGEND, is_folded=True
    )
