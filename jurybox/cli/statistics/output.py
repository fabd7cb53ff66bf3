"""Prints the statistics commands' results, with users' text kept from acting on the terminal."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import click
from rich.cells import cell_len


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)


def print_json(report: dict[str, Any]) -> None:
    click.echo(json.dumps(report, indent=2, allow_nan=False))


def figure(number: float | None) -> str:
    return "-" if number is None else f"{round(number, 3) + 0:.3f}"


def span(low: float | None, high: float | None) -> str:
    if high is None:
        return "-" if low is None else f"above {figure(low)}"
    return f"below {figure(high)}" if low is None else f"{figure(low)} to {figure(high)}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Names on the left and figures on the right. Nothing is cut to fit the window."""
    lines = [[printable(str(cell)) for cell in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for name, *figures in lines:
        cells = [" " * (width - cell_len(cell)) + cell for cell, width in zip(figures, widths[1:], strict=True)]
        click.echo("  ".join([name + " " * (widths[0] - cell_len(name)), *cells]))


def print_notes(notes: Sequence[str]) -> None:
    if notes:
        click.echo("\n" + "\n".join(map(printable, notes)))
