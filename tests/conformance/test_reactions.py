"""The default classifier on real messages. Set JURYBOX_CORPUS to a folder that has reactions/reactions.csv."""

import io
import os
import re
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from analytics.reactions.training import written
from bench.reactions import headline, is_set_aside
from jurybox.cli import jurybox

CORPUS = os.environ.get("JURYBOX_CORPUS")
pytestmark = pytest.mark.skipif(not CORPUS, reason="JURYBOX_CORPUS is not set")
TABLE = Path(CORPUS or "") / "reactions" / "reactions.csv"


def test_quality_holds_on_the_sources_that_were_set_aside():
    printed = CliRunner().invoke(jurybox, ["classify", str(TABLE)], catch_exceptions=False).stdout
    rows = pd.read_csv(io.StringIO(printed), keep_default_na=False)
    rows = rows[rows["source"].map(is_set_aside)]

    macro_f1, precision, recall = headline(rows["label"].to_numpy(str), rows["predicted"].to_numpy(str))

    assert macro_f1 >= 0.70
    assert precision >= 0.75
    assert recall >= 0.80


def test_no_example_is_taken_from_the_corpus():
    """Stock phrases such as "yes, go ahead" are bound to coincide."""

    def long_ones(texts):
        return {bare for text in texts if len((bare := re.sub(r"\W", "", text.lower())).encode()) > 24}

    ours = long_ones(text for language in ("en", "zh") for text, _ in written(language))

    assert len(ours & long_ones(pd.read_csv(TABLE, keep_default_na=False)["text"])) == 0
