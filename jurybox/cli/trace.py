"""`jurybox trace`: read trace files without a database."""

import json
from collections import Counter
from pathlib import Path

import click

COUNTS = ("human_turns", "tool_calls", "failed_tool_calls")
trace_path = click.argument("path", type=click.Path(exists=True, path_type=Path))


@click.group()
def trace() -> None:
    """Inspect and convert the files that coding agents leave behind."""


@trace.command()
@trace_path
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
def inspect(path: Path, as_json: bool) -> None:
    """Show what a trace file, folder or ZIP holds, totalled over its traces."""
    from traces.formats.reading import read_with_formats

    found = read_with_formats(path)
    traces = [each for _, each in found]
    formats = {entry.name for entry, _ in found}
    counts = {name: [getattr(each, name) for each in traces] for name in COUNTS}
    skipped = sum((Counter(each.skipped_records) for each in traces), Counter[str]())
    warnings = list(dict.fromkeys(warning for each in traces for warning in each.warnings))
    models = sorted({model for each in traces for model in each.models})
    facts = {
        "format": formats.pop() if len(formats) == 1 else "mixed",
        "traces": len(traces),
        "steps": sum(len(each.steps) for each in traces),
        **{name: None if None in values else sum(values) for name, values in counts.items()},
    }
    _warn(warnings)
    if as_json:
        click.echo(json.dumps(facts | {"models": models, "skipped_records": skipped, "warnings": warnings}))
        return
    facts["models"] = ", ".join(models) or None
    facts["skipped_records"] = ", ".join(f"{name} ({count})" for name, count in skipped.items()) or "none"
    for name, value in facts.items():
        click.echo(_printable(f"{name.replace('_', ' ').capitalize():<19}{'unknown' if value is None else value}"))


@trace.command()
@trace_path
@click.option("--blind", is_flag=True, help="Also hide which model and harness made the trace.")
def convert(path: Path, blind: bool) -> None:
    """Write redacted ATIF to standard output, one line for each trace."""
    from traces.blinding import blind_trace
    from traces.formats import read_traces
    from traces.formats.atif_writer import to_atif
    from traces.redaction import redact_trace

    traces = list(read_traces(path))
    _warn(list(dict.fromkeys(warning for each in traces for warning in each.warnings)))
    for each in traces:
        redacted = redact_trace(each).trace
        click.echo(json.dumps(to_atif(blind_trace(redacted) if blind else redacted)))


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {_printable(warning)}", err=True)


def _printable(text: str) -> str:
    """Text from a file must not drive the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
