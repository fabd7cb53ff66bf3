"""Measures a reaction classifier on labelled messages: python -m bench.reactions TABLE [--backend NAME]

TABLE has the columns text, label, language and source. Only figures are printed, never a message.
"""

import hashlib
import time
from pathlib import Path

import click
import numpy as np
import pandas as pd

from analytics.reactions import Label
from jurybox.cli.classify import BACKENDS, open_backend

NEGATIVE = [label for label in Label if label.is_negative]
RESAMPLES = 2000


def is_set_aside(source: str) -> bool:
    """Fixed before any message was read. Nothing is ever tuned on these sources."""
    return hashlib.sha256(source.encode()).digest()[0] >= 0x90


def quality(is_true: np.ndarray, is_predicted: np.ndarray) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    hits, true, predicted = (is_true & is_predicted).sum(), is_true.sum(), is_predicted.sum()
    return hits / max(predicted, 1), hits / max(true, 1), 2 * hits / max(true + predicted, 1)


def headline(truth: np.ndarray, predicted: np.ndarray) -> tuple[float, float, float]:
    """Macro-F1, then the precision and recall of negative reactions."""
    macro = np.mean([quality(truth == label, predicted == label)[2] for label in Label])
    return float(macro), *quality(np.isin(truth, NEGATIVE), np.isin(predicted, NEGATIVE))[:2]


def report(title: str, rows: pd.DataFrame) -> None:
    truth, predicted = rows["label"].to_numpy(str), rows["predicted"].to_numpy(str)
    draws = np.random.default_rng(0).integers(len(rows), size=(RESAMPLES, len(rows)))
    low, high = np.quantile([headline(truth[draw], predicted[draw]) for draw in draws], [0.025, 0.975], axis=0)
    print(f"\n{title}: {len(rows)} messages from {rows['source'].nunique()} sources")
    names = ("macro-F1", "negative precision", "negative recall")
    for name, value, lowest, highest in zip(names, headline(truth, predicted), low, high, strict=True):
        print(f"  {name:<19}{value:.3f} ({lowest:.2f} to {highest:.2f})")
    for label in Label:
        precision, recall, f1 = quality(truth == label, predicted == label)
        print(f"  {label:<19}n {(truth == label).sum():<4} precision {precision:.2f}  recall {recall:.2f}  F1 {f1:.2f}")


@click.command()
@click.argument("table", type=click.Path(exists=True, path_type=Path))
@click.option("--backend", type=click.Choice(BACKENDS), default="offline")
@click.option("--set-aside", is_flag=True, help="Also report the sources that were set aside. Never use it to tune.")
def main(table: Path, backend: str, set_aside: bool) -> None:
    rows = pd.read_csv(table, keep_default_na=False)
    start = time.process_time()
    classifier = open_backend(backend)
    classifier.predict(["ok"])
    loaded, clock = time.process_time(), time.perf_counter()
    rows["predicted"] = [found.label.value for found in classifier.predict(list(rows["text"]))]
    cpu, wall = time.process_time() - loaded, time.perf_counter() - clock
    print(f"{classifier.version}: loads in {loaded - start:.2f} s of CPU")
    print(f"{rows['text'].nunique() / cpu:,.0f} messages a second of CPU ({cpu:.2f} s of CPU, {wall:.2f} s in all)")
    for is_aside, part in rows.groupby(rows["source"].map(is_set_aside)):
        if set_aside or not is_aside:
            title = "Set aside" if is_aside else "Tuned on"
            report(title, part)
            for language, same in part.groupby("language"):
                report(f"{title}, {language}", same)


if __name__ == "__main__":
    main()
