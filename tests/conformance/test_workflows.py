"""The RAMP paper's table. Set JURYBOX_CORPUS to a folder that has workflows/ramp_results.csv."""

import csv
import os
from pathlib import Path

import pytest

from harness.workflows.metrics import Achievement, efficiency_index, paper_mean_reward, unaided_depth

CORPUS = os.environ.get("JURYBOX_CORPUS")
pytestmark = pytest.mark.skipif(not CORPUS, reason="JURYBOX_CORPUS is not set")


@pytest.fixture(scope="module")
def rows():
    return list(csv.DictReader((Path(CORPUS) / "workflows/ramp_results.csv").read_text().splitlines()))


def scores(row):
    return [float(row[f"stage{number}"]) for number in range(6)]


def test_mean_reward_reproduces_every_row(rows):
    assert len(rows) == 15
    assert [round(paper_mean_reward(scores(row)), 2) for row in rows] == [float(row["mean_reward"]) for row in rows]


def test_the_efficiency_index_gives_the_published_values_under_the_papers_maxima(rows):
    runs = {
        row["model"]: Achievement(
            unaided_depth([score == 100 for score in scores(row)]) - 1,
            *(float(row[name]) for name in ("mean_reward", "seconds", "cost_usd", "tokens")),
        )
        for row in rows
    }
    most = Achievement(*map(max, zip(*runs.values(), strict=True)))

    assert [round(efficiency_index(runs[name], most), 2) for name in ("gpt-5.5", "claude-opus-4-7")] == [81.57, 40]
