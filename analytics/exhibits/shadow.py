"""A shadow test: how much help each arm needed, what it spent, and each task."""

from dataclasses import replace
from functools import partial
from itertools import groupby

from django.urls import reverse

from analytics import charts
from analytics.design import Data, arm_names
from analytics.exhibits.parts import Cell, Exhibit, Panel, amount, count, evidence, figure, text
from analytics.shadow.counting import DRIFTS, LONG_CONVERSATION, HelpClass
from analytics.wording import SHARE, SIGNED, counted, p_value

TONES = dict(zip(HelpClass, ("good", "brand", "warn", "bad", "muted"), strict=True))
BADGES = TONES | {HelpClass.ONE_REMINDER: "info"}
WHOLE, TENTHS, DOLLARS = "{:,.0f}", "{:.1f}", "${:,.2f}"
DRIFT_STYLES = {"seconds": "{:+,.0f}", "output_tokens": "{:+,.0f}"}
PLACES = {1: "1st", 2: "2nd", 3: "3rd"}


def _classes(arms: list[tuple[Cell, Data]]) -> Exhibit:
    bars = [
        {"place": place, "label": name.text, "parts": [[TONES[kind], arm["classes"][kind]] for kind in HelpClass]}
        for place, (name, arm) in enumerate(arms)
    ]
    kinds = [kind for kind in HelpClass if kind != HelpClass.UNKNOWN or any(arm["classes"][kind] for _, arm in arms)]
    return Exhibit(
        "help",
        "How much help each agent needed",
        "Tasks completed with no intervention, with one, or with more. A run is abandoned when its owner gave up or "
        "could not use the result. The agents stand in the order in which they were set up.",
        ["Agent", *(kind.label for kind in kinds), "Tasks"],
        [[name, *(count(arm["classes"][kind]) for kind in kinds), count(arm["runs"])] for name, arm in arms],
        [Panel(partial(charts.shares, bars, title="Tasks of each agent by the help needed", axis="Share of tasks"))],
        [(TONES[kind], kind.label) for kind in kinds],
        is_folded=True,
    )


def _table(key: str, title: str, note: str, arms: list[tuple[Cell, Data]], **columns: tuple[str, str]) -> Exhibit:
    rows = [
        [name, *(figure(arm[field], style, unit="task") for field, (_, style) in columns.items())] for name, arm in arms
    ]
    return Exhibit(key, title, note, ["Agent", *(label for label, _ in columns.values())], rows)


def _pairs(data: Data) -> Exhibit:
    names = arm_names(data)
    rows = [
        [
            text(f"{names[pair['arm']]} against {names[pair['other']]}"),
            *(count(pair[key]) for key in ("less_help", "same", "more_help")),
            figure(pair["intervention_gap"], "{:+.1f}", unit="task"),
            Cell(p_value(pair["p_value"]) or "–", pair["p_value"], pair["reason"] or "", is_number=True),
        ]
        for pair in data["shadow"]["pairs"]
    ]
    return Exhibit(
        "pairs",
        "On the same tasks",
        "The tasks on which the first agent's class needs less help than the second's, the same, or more. The "
        "difference in interventions is over the tasks that both completed. The p-value is a two-sided sign test's, "
        "adjusted for the number of pairs.",
        ["Agents", "Less help", "Same", "More help", "Difference in interventions", "p"],
        rows,
    )


def _degradation(arms: list[tuple[Cell, Data]]) -> Exhibit:
    def change(key: str, found: Data) -> Cell:
        cell = figure(found["change"], DRIFT_STYLES.get(key, SIGNED), unit="owner")
        return replace(cell, badge=text("Degrades", tone="bad")) if found["is_degraded"] else cell

    def long(arm: Data) -> Cell:
        return Cell(f"{arm['long_runs']} of {arm['runs']}", arm["long_runs"], is_number=True)

    return Exhibit(
        "degradation",
        "In long conversations",
        f"The last third of a conversation less its first third, where it has {LONG_CONVERSATION} reactions or more. "
        "Lower is worse for the first two measures, and higher for the others. Later work may simply be harder.",
        ["Agent", "Long enough", *(measure.label for measure in DRIFTS.values())],
        [[name, long(arm), *(change(key, arm["degradation"][key]) for key in DRIFTS)] for name, arm in arms],
    )


def _answered(run: Data, key: str) -> Cell:
    """Says where the count differs from what the trace shows."""
    notes = ["with a manual edit"] * (key == "interventions" and run["was_edited"])
    if run["source"] == "mined":
        notes.append("mined" if run["mined"] else "the trace cannot tell")
    elif run["mined"] and run["mined"][key] != run[key] - len(notes):
        notes.append(f"{run['mined'][key]} mined")
    return Cell("–" if run[key] is None else f"{run[key]:,}", run[key], ", ".join(notes), is_number=True)


def _tasks(data: Data) -> Exhibit:
    names, round_id = arm_names(data), data["round"]["id"]

    def row(run: Data, is_first: bool) -> list[Cell]:
        kind, trace = HelpClass(run["class"]), reverse("shadow_run", args=[round_id, run["id"]])
        tokens = [run[key] for key in ("input_tokens", "output_tokens")]
        return [
            Cell(run["title"] if is_first else "", run["title"]),
            text(names[run["arm"]], link=trace if run["has_trace"] else ""),
            text(kind.label, tone=BADGES[kind]),
            _answered(run, "interventions"),
            _answered(run, "rework_rounds"),
            amount(run["response_seconds"], WHOLE.format),
            amount(None if None in tokens else sum(tokens), WHOLE.format),
            amount(run["cost_usd"], DOLLARS.format),
            Cell(PLACES.get(run["owner_rank"], "–"), run["owner_rank"], link=evidence(round_id), is_number=True),
        ]

    order = list(names)
    return Exhibit(
        "tasks",
        "Task by task",
        "An agent's name opens its trace. The counts are the owner's, and the mined one is noted where it differs.",
        ["Task", "Agent", "Class", "Interventions", "Rework", "Response (s)", "Tokens", "Cost", "Owner's place"],
        [
            row(run, place == 0)
            for _, runs in groupby(data["shadow"]["runs"], key=lambda run: run["task"])
            for place, run in enumerate(sorted(runs, key=lambda run: order.index(run["arm"])))
        ],
    )


def shadow_exhibits(data: Data) -> list[Exhibit]:
    if not data["shadow"]["runs"]:
        return []
    names = arm_names(data)
    arms = [(text(names[arm["arm"]]), arm) for arm in data["shadow"]["arms"]]
    rework = _table(
        "rework",
        "First try and rework",
        f"With 95% intervals, which are wide on {counted(data['tasks'], 'task')}. First try means completed with no "
        "rework. Rounds to mergeable counts completed tasks only, so read it beside the abandoned share.",
        arms,
        first_try_rate=("First try", SHARE),
        interventions=("Interventions", TENTHS),
        rework_rate=("Reworked", SHARE),
        rounds_to_mergeable=("Rounds to mergeable", TENTHS),
        abandoned_share=("Abandoned", SHARE),
    )
    spending = _table(
        "spending",
        "Time, tokens and cost",
        "Means over tasks, as the traces state them. A run's response time is its median from a message to the end "
        "of the agent's turn. Input tokens include cached ones.",
        arms,
        response_seconds=("Response (s)", WHOLE),
        input_tokens=("Input tokens", WHOLE),
        output_tokens=("Output tokens", WHOLE),
        cost_usd=("Cost", DOLLARS),
    )
    return [_classes(arms), rework, spending, _tasks(data), _pairs(data), _degradation(arms)]
