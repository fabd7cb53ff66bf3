"""`jurybox classify`: label the reactions in a table, with no database."""

import sys
from typing import IO, TYPE_CHECKING

import click

from core.errors import RuleError

if TYPE_CHECKING:
    from analytics.reactions import Classifier

BACKENDS = ("offline", "encoder", "endpoint")


def open_backend(backend: str) -> "Classifier":
    from analytics.reactions import default_classifier

    if backend == "offline":
        return default_classifier()

    from django.conf import settings

    from analytics.reactions.encoder import encoder_classifier
    from analytics.reactions.endpoint import EndpointClassifier
    from core.chat import configured_client
    from jurybox.model_settings import use_model_settings

    use_model_settings()
    if backend == "encoder":
        return encoder_classifier(settings.REACTION_ENCODER)
    if client := configured_client():
        return EndpointClassifier(client)
    raise RuleError("No outside model is set up. Set JURYBOX_MODEL_URL and JURYBOX_MODEL_NAME.")


@click.command()
@click.argument("table", type=click.File("rb"))
@click.option(
    "--backend",
    type=click.Choice(BACKENDS),
    default="offline",
    show_default=True,
    help="encoder needs the extra of that name. endpoint sends the texts, redacted, to JURYBOX_MODEL_URL.",
)
@click.option("--text", "title", metavar="TITLE", help="The column of messages, if it is not called text.")
@click.option("--confidence", is_flag=True, help="Also add predicted_confidence, from 0 to 1.")
def classify(table: IO[bytes], backend: str, title: str | None, confidence: bool) -> None:
    """Label what developers typed to an agent, and print the rows as CSV with `predicted` added.

    The labels are correction, complaint, praise, acknowledgement and neutral. TABLE is CSV, TSV, Excel or JSON Lines,
    or - for standard input.
    """
    from core.tables import Column, cell_text, csv_lines, open_table
    from jurybox.cli.statistics.output import printable

    classifier = open_backend(backend)
    column = Column(title) if title else Column("text", aliases=("message", "reaction", "content"))
    added = ["predicted", "predicted_confidence"]
    with open_table(table, [column]) as opened:
        place = opened.positions[column.name]
        # Labels from an earlier run are replaced.
        kept = [at for at, name in enumerate(opened.titles) if name not in added or at == place]
        header = [opened.titles[at] for at in kept] + added[: 1 + confidence]
        rows = [[cell if isinstance(cell, str) else cell_text(cell) for cell in cells] for _, cells in opened.records()]
    texts = [row[place] for row in rows]
    if backend == "endpoint":
        from traces.redaction import redact_text

        texts = [redact_text(text).text for text in texts]
    predictions = classifier.predict(texts)
    labelled = (
        [*(row[at] for at in kept), found.label, round(found.confidence, 3)][: len(header)]
        for row, found in zip(rows, predictions, strict=True)
    )
    text = "".join(csv_lines(header, labelled))
    shown = "\n".join(map(printable, text.split("\n"))) if sys.stdout.isatty() else text.encode(errors="replace")
    click.echo(shown, nl=False)
