"""`jurybox signals`: the behaviour signals of trace files, without a database."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from core.errors import RuleError
from traces.formats.limits import briefly

if TYPE_CHECKING:
    from traces.formats.model import Trace

MOST_STEPS = 12


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
def signals(path: Path, as_json: bool) -> None:
    """Show the behaviour signals of each trace in a file, folder or ZIP."""
    from analytics.reactions import default_classifier
    from analytics.signals.definitions import DEFINITIONS_VERSION
    from jurybox.cli.statistics.output import warn
    from traces.formats import Limits
    from traces.formats.batches import open_batch

    reports: list[dict[str, Any]] = []
    refusals: list[tuple[str, RuleError]] = []
    with open_batch(path, Limits()) as entries:
        for entry in entries:
            name = str(entry.path) if entry.path.name else path.name
            try:
                traces = entry.read()
            except RuleError as refusal:
                refusals.append((name, refusal))
                continue
            warn(dict.fromkeys(f"{name}: {warning}" for trace in traces for warning in trace.warnings))
            reports += [{"file": name, "position": place} | _report(trace) for place, trace in enumerate(traces, 1)]
    if not reports:
        raise refusals[0][1] if refusals else RuleError("There is no trace file in it.")
    warn(f"Skipped {name}. {briefly(refusal)}" for name, refusal in refusals)
    if as_json:
        versions = {"definitions_version": DEFINITIONS_VERSION, "classifier_version": default_classifier().version}
        click.echo(json.dumps(versions | {"traces": reports}))
    else:
        click.echo("\n\n".join(map(_table, reports)))


def _report(trace: "Trace") -> dict[str, Any]:
    from analytics.signals.mining import mine
    from analytics.signals.opening import read_opening

    findings = mine(trace)
    return {
        "format": trace.format,
        **asdict(read_opening(trace.opening_prompt)),
        "signals": {signal: score.value for signal, score in findings.scores.items()},
        "bash_exempt_share": findings.bash_exempt_share,
        "findings": findings.to_json(),
    }


def _table(report: dict[str, Any]) -> str:
    from analytics.signals.definitions import Signal
    from jurybox.cli.statistics.output import printable

    lines = [printable(f"{report['file']}, trace {report['position']} ({report['format']}, {report['category']})")]
    for signal in Signal:
        score = report["findings"]["scores"][signal]
        value = "unscored" if score["value"] is None else f"{score['value']:.2f}"
        steps = score["steps_against"]
        more = f" and {len(steps) - MOST_STEPS} more" if len(steps) > MOST_STEPS else ""
        against = f" Steps against: {', '.join(map(str, steps[:MOST_STEPS]))}{more}." if steps else ""
        lines.append(f"  {signal.label:<26}{value:>8}  {score['basis']}{against}")
    return "\n".join(lines)
