"""The workflow commands' results, as tables."""

from typing import TYPE_CHECKING, Any

import click

from jurybox.cli.statistics.output import print_notes, print_table, printable, warn

if TYPE_CHECKING:
    from harness.workflows.runner import StageOutcome

Data = dict[str, Any]
SPENDING = {"seconds": ",.1f", "tokens": ",.0f", "cost_usd": ",.4f", "commands": ",.0f"}
SPENDING_HEADINGS = ["Seconds", "Tokens", "Cost (USD)", "Commands"]


def _number(value: float | None, style: str = ".1f") -> str:
    return "-" if value is None else format(value, style)


def _interval(figure: Data, style: str = ".1f") -> str:
    bounds = "" if figure["low"] is None else f" ({figure['low']:{style}} to {figure['high']:{style}})"
    return _number(figure["estimate"], style) + bounds


def _explained(figure: Data) -> str:
    return _interval(figure) + (f" ({figure['reason']})" if figure["reason"] else "")


def _outcome(stage: Data) -> str:
    return "passed" if stage["passed"] else "failed, swapped" if stage["recovered"] else "failed"


def show_progress(outcome: "StageOutcome") -> None:
    result = outcome.result
    over = f" It went over its budget of {' and '.join(result.over_budget)}." if result.over_budget else ""
    line = f"{result.name}: {result.score:g}, {_outcome(vars(result))}.{over} {result.failure_evidence}"
    click.echo(printable(line.rstrip()), err=True)
    if result.exit_status:
        for line in outcome.agent_log.splitlines()[-5:]:
            click.echo(printable(f"    {line[:300]}"), err=True)
    warn(result.warnings)


def show_run(run: Data) -> None:
    rows = [
        [stage["name"], _number(stage["score"]), _outcome(stage), stage["failure_type"] or "-"]
        + [_number(stage[name], style) for name, style in SPENDING.items()]
        for stage in run["stages"]
    ]
    print_table(["Stage", "Score", "Outcome", "Failure type", *SPENDING_HEADINGS], rows)
    if run["status"] == "finished":
        withheld = run["efficiency_withheld"]
        print_notes(
            [
                f"Mean reward       {run['mean_reward']:.2f}",
                f"Weighted mean     {run['weighted_mean']:.2f} (doing nothing scores {run['floor']:.2f})",
                f"Unaided depth     {run['unaided_depth']} of {len(rows)}",
                f"Efficiency index  {f'withheld: {withheld}' if withheld else _number(run['efficiency_index'])}",
            ]
        )


def show_check(check: Data) -> None:
    rows = [
        [stage["name"], *(f"{n:g}" for n in (stage["weight"], stage["pass_mark"], stage["reference"]))]
        + [f"{stage['floor'][mode]:g}" for mode in ("recovery", "cascade")]
        for stage in check["stages"]
    ]
    print_table(["Stage", "Weight", "Pass mark", "Reference", "Floor (recovery)", "Floor (cascade)"], rows)
    problems = [line for problem in check["problems"] for line in problem.splitlines()]
    print_notes(problems or ["The workflow is ready for use."])


def show_reports(described: Data) -> None:
    for report in described["reports"]:
        click.echo(printable(f"{report['label']} on {report['workflow']} ({report['digest'][:8]})"))
        for mode, figures in report["modes"].items():
            _show_mode(mode, figures)
        print_notes([f"Recovery gain     {_explained(report['recovery_gain'])}"])
        if spread := [row for row in report["propagation"] if row["difference"]["estimate"] is not None]:
            click.echo()
            shares = ("cascade", "recovery", "difference")
            rows = [[row["name"], *(_interval(row[name], ".0%") for name in shares)] for row in spread]
            print_table(["Fails after an earlier failure", "Cascade", "Recovery", "Propagation"], rows)
        if seen := [row for row in report["failure_types"] if row["stages"]]:
            click.echo()
            rows = [[row["type"], row["stages"], row["first_failures"]] for row in seen]
            print_table(["Failure type", "Failed stages", "First failures"], rows)
        click.echo()
    left_out = f"Left out: {described['void']} void and {described['unfinished']} unfinished."
    click.echo(f"95% intervals over runs are in brackets. {left_out}")


def _show_mode(mode: str, figures: Data) -> None:
    click.echo(f"\n{mode.capitalize()} mode, {figures['runs']} run{'s' * (figures['runs'] != 1)}")
    rows = [
        [stage["name"], _interval(stage["completion"], ".0%"), _interval(stage["score"])]
        + [_number(stage[name]["estimate"], style) for name, style in SPENDING.items()]
        for stage in figures["stages"]
    ]
    print_table(["Stage", "Passed", "Score", *SPENDING_HEADINGS], rows)
    names = ("mean_reward", "weighted_mean", "unaided_depth", "efficiency_index")
    print_notes([f"{name.replace('_', ' ').capitalize():<18}{_explained(figures[name])}" for name in names])
