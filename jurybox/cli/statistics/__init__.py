"""`jurybox agreement`, `aggregate` and `rank`: statistics on a table, with no database."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import click

from core.errors import RuleError

table_argument = click.argument("table", type=click.File("rb"))
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed_option = click.option("--seed", type=click.IntRange(min=0), default=0, help="Seed for resampling.")


def column_options(command: Callable[..., None]) -> Callable[..., None]:
    for role in ("dimension", "value", "rater", "item"):
        command = click.option(f"--{role}", metavar="TITLE", help=f"The {role} column, if not found by name.")(command)
    return command


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    from stats.inputs import StatsError

    try:
        yield
    except StatsError as error:
        raise RuleError(str(error), code="bad_table") from None


@click.command()
@table_argument
@click.option(
    "--level",
    type=click.Choice(["nominal", "ordinal", "interval", "ratio"], case_sensitive=False),
    required=True,
    help="The scale: nominal for labels, ordinal for rubric levels.",
)
@click.option("--categories", metavar="LIST", help="Every value of the scale in order, such as poor,fair,good.")
@column_options
@click.option("--draws", type=click.IntRange(0, 100_000), default=1000, show_default=True, help="Bootstrap draws.")
@seed_option
@json_option
def agreement(
    table: IO[bytes], level: Any, categories: str | None, draws: int, seed: int, as_json: bool, **titles: str | None
) -> None:
    """Measure how far raters agree: Krippendorff's alpha with its interval, for each dimension.

    TABLE is CSV, Excel or JSON Lines. It is long (item, rater, value and optionally dimension), or wide, with a
    column for each rater, dimension or item.
    """
    from jurybox.cli.statistics import agreement_report, output
    from jurybox.cli.statistics.rating_table import read_ratings

    scale = categories.split(",") if categories else None
    ratings = read_ratings(table, titles, numeric=level != "nominal", categories=scale)
    with refusing_bad_input():
        report = agreement_report.build(ratings, level, draws, seed)
    output.warn(report["warnings"])
    (output.print_json if as_json else agreement_report.show)(report)


@click.command()
@table_argument
@click.option(
    "--method",
    type=click.Choice(["majority", "dawid-skene"], case_sensitive=False),
    default="majority",
    show_default=True,
)
@click.option(
    "--pseudo-count",
    type=click.FloatRange(0, 1000),
    default=0.1,
    show_default=True,
    help="Added to each cell of a rater's confusion matrix.",
)
@column_options
def aggregate(table: IO[bytes], method: str, pseudo_count: float, **titles: str | None) -> None:
    """Settle each item's value from its ratings, and print item, value and confidence as CSV.

    TABLE is laid out as for `jurybox agreement`. Dimensions are settled apart, and named in a fourth column.
    """
    from core.tables import csv_lines
    from jurybox.cli.statistics import output
    from jurybox.cli.statistics.rating_table import read_ratings
    from stats.aggregate import dawid_skene, majority_vote

    ratings = read_ratings(table, titles, numeric=False)
    if method == "dawid-skene" and not ratings.has_raters:
        raise RuleError("Dawid-Skene needs to know who gave each rating. Add a rater column, or name it with --rater.")
    header = ["item", "value", "confidence", *(["dimension"] if ratings.has_dimensions else [])]
    rows: list[tuple[Any, ...]] = []
    ties = 0
    for dimension, part in ratings.by_dimension():
        with refusing_bad_input():
            if method == "majority":
                consensus = majority_vote(part["item"], part["value"])
            else:
                consensus = fit = dawid_skene(part["item"], part["rater"], part["value"], pseudo_count=pseudo_count)
                if not fit.converged:
                    ratings.warnings.append(f"Dawid-Skene was still moving after {fit.iterations} iterations.")
        ties += sum(consensus.tied)
        settled = zip(consensus.items, consensus.values, consensus.confidence, strict=True)
        rows += [(item, value, round(confidence, 6), dimension)[: len(header)] for item, value, confidence in settled]
    if ties:
        ratings.warnings.append(f"Tied items: {ties:,}. Each got the value that sorts first.")
    output.warn(ratings.warnings)
    text = "".join(csv_lines(header, rows))
    click.echo("\n".join(map(output.printable, text.split("\n"))) if sys.stdout.isatty() else text.encode(), nl=False)


@click.command()
@table_argument
@click.option(
    "--cluster",
    type=click.Choice(["rater", "item", "none"], case_sensitive=False),
    help="What the intervals take as independent. By default raters, or else rankings or battles.",
)
@json_option
def rank(table: IO[bytes], cluster: str | None, as_json: bool) -> None:
    """Rank arms by Bradley-Terry strength, with intervals.

    TABLE holds battles (model_a, model_b, winner) or rankings (ranking, model, rank), and optionally rater and item.
    """
    from jurybox.cli.statistics import output, rank_report
    from jurybox.cli.statistics.battle_table import read_comparisons

    comparisons = read_comparisons(table)
    with refusing_bad_input():
        report = rank_report.build(comparisons, cluster)
    output.warn(report["warnings"])
    (output.print_json if as_json else rank_report.show)(report)
