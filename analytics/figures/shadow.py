"""From a shadow test's runs to its figures, as plain JSON."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from math import inf, sqrt
from statistics import fmean, stdev

from scipy import special

from analytics.design import Data, arm_names
from analytics.figures.plain import number, plain
from analytics.shadow.counting import DRIFTS, KNOWN_CLASSES, LONG_CONVERSATION, HelpClass
from analytics.wording import counted, listed, p_value
from stats.intervals import Interval, holm, t_interval, wilson
from stats.means import expert_mean

FEWEST_TO_TEST = 6  # with five tasks, even a clean sweep has p = 0.0625
LEVEL = 0.05
COMPLETED = KNOWN_CLASSES[:3]
NO_OUTCOME = "no run has a known outcome"
SPENDING = {
    "response_seconds": "no trace has times",
    "input_tokens": "no trace counts them",
    "output_tokens": "no trace counts them",
    "cost_usd": "no trace states a cost",
}


def _share(hits: Sequence[bool], if_none: str) -> Data:
    return plain(wilson(sum(hits), len(hits)) if hits else Interval(0, reason=if_none))


def _mean(values: Sequence[float | None], if_none: str, lowest: float = 0) -> Data:
    known = [value for value in values if value is not None]
    if not known:
        return plain(Interval(0, reason=if_none))
    error = stdev(known) / sqrt(len(known)) if len(known) > 1 else 0
    return plain(t_interval(fmean(known), error, len(known), unit="task").clipped(lowest, inf))


def _drift(long: Sequence[Data], key: str) -> Data:
    known = [run for run in long if run["drift"][key] is not None]
    if not known:
        reason = "the traces cannot tell" if long else f"no conversation has {LONG_CONVERSATION} reactions"
        return {"change": plain(Interval(0, reason=reason)), "is_degraded": None}
    change = expert_mean([run["drift"][key] for run in known], [run["owner"] for run in known]).mean
    if change.low is None or change.high is None:
        return {"change": plain(change), "is_degraded": None}
    if DRIFTS[key].higher_is_better:  # these lie between 0 and 1
        return {"change": plain(change.clipped(-1, 1)), "is_degraded": change.high < 0}
    return {"change": plain(change), "is_degraded": change.low > 0}


def _arm(arm_id: int, runs: Sequence[Data]) -> Data:
    classes = Counter(run["class"] for run in runs)
    known = [run for run in runs if run["class"] != HelpClass.UNKNOWN]
    completed = [run for run in known if run["class"] in COMPLETED]
    delivered = [run for run in runs if run["has_delivery"] and run["rework_rounds"] is not None]
    long = [run for run in runs if run["drift"]]
    return {
        "arm": arm_id,
        "runs": len(runs),
        "classes": {kind.value: classes[kind] for kind in HelpClass},
        "interventions": _mean([run["interventions"] for run in runs], "no run was counted"),
        "first_try_rate": _share([run["class"] in COMPLETED and not run["rework_rounds"] for run in known], NO_OUTCOME),
        "rework_rate": _share([run["rework_rounds"] > 0 for run in delivered], "no run delivered a change"),
        "rounds_to_mergeable": _mean([1 + run["rework_rounds"] for run in completed], "no run was completed", 1),
        "abandoned_share": _share([run["class"] == HelpClass.ABANDONED for run in known], NO_OUTCOME),
        **{name: _mean([run[name] for run in runs], if_none) for name, if_none in SPENDING.items()},
        "long_runs": len(long),
        "degradation": {key: _drift(long, key) for key in DRIFTS},
    }


def _pair(arm: int, other: int, runs: Sequence[Data]) -> Data:
    """Task by task, which of the two is in the class that needs less help."""
    known = {(run["task"], run["arm"]): run for run in runs if run["class"] != HelpClass.UNKNOWN}
    both = [(run, known[task, other]) for (task, of), run in known.items() if of == arm and (task, other) in known]
    gaps = [KNOWN_CLASSES.index(one["class"]) - KNOWN_CLASSES.index(two["class"]) for one, two in both]
    less, more = sum(gap < 0 for gap in gaps), sum(gap > 0 for gap in gaps)
    completed = [(one, two) for one, two in both if one["class"] in COMPLETED and two["class"] in COMPLETED]
    differences = [one["interventions"] - two["interventions"] for one, two in completed]
    is_tested = len(both) >= FEWEST_TO_TEST
    return {
        "arm": arm,
        "other": other,
        "less_help": less,
        "same": len(gaps) - less - more,
        "more_help": more,
        "intervention_gap": _mean(differences, "no task was completed by both", -inf),
        "p_value": min(1.0, 2 * float(special.bdtr(min(less, more), less + more, 0.5))) if is_tested else None,
        "reason": None if is_tested else f"a test needs {FEWEST_TO_TEST} tasks",
    }


def shadow_figures(design: Data, task_ids: Sequence[int]) -> Data:
    """`design["shadow"]["runs"]` holds the rows. Only those of these tasks are kept, which is how a cut applies."""
    wanted, arms = set(task_ids), list(arm_names(design))
    runs = [run for run in design["shadow"]["runs"] if run["task"] in wanted]
    pairs = [_pair(arm, other, runs) for arm, other in combinations(arms, 2)]
    adjusted = holm([pair["p_value"] for pair in pairs])
    return {
        "arms": [_arm(arm, [run for run in runs if run["arm"] == arm]) for arm in arms],
        "pairs": [pair | {"p_value": number(p)} for pair, p in zip(pairs, adjusted, strict=True)],
        "runs": runs,
    }


def _described(name: str, arm: Data) -> str:
    classes = arm["classes"]
    parts = [f"finished {classes[HelpClass.AUTONOMOUS] or 'none'} unaided"]
    if helped := classes[HelpClass.ONE_REMINDER] + classes[HelpClass.SEVERAL_CORRECTIONS]:
        parts.append(f"needed help on {helped}")
    if abandoned := classes[HelpClass.ABANDONED]:
        parts.append(f"was abandoned on {abandoned}")
    if unknown := classes[HelpClass.UNKNOWN]:
        parts.append(f"has no known outcome on {unknown}")
    return f"{name} {listed(parts)}"


def shadow_conclusion(data: Data) -> str:
    shadow, names = data["shadow"], arm_names(data)
    if not shadow["runs"]:
        return "No task has been run and judged yet."
    described = "; ".join(_described(names[arm["arm"]], arm) for arm in shadow["arms"])
    tested = [pair for pair in shadow["pairs"] if pair["p_value"] is not None]
    findings = []
    for pair in tested:
        if pair["p_value"] < LEVEL:
            better, worse = (pair["arm"], pair["other"])[:: 1 if pair["less_help"] > pair["more_help"] else -1]
            findings.append(f"{names[better]} needed less help than {names[worse]} (p {_is(pair['p_value'])}).")
    otherwise = "The differences could be chance." if tested else "These tasks are too few to rank the agents."
    return f"Of {counted(data['tasks'], 'task')}, {described}. {' '.join(findings) or otherwise}"


def _is(value: float) -> str:
    text = p_value(value)
    return text.replace("<", "< ") if text.startswith("<") else f"= {text}"
