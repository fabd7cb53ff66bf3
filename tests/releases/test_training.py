"""Training views and masking, which need no database."""

import pytest

from releases.archive.masking import Masker
from releases.archive.tables import TASK_TABLES
from releases.archive.training import TrainingViews, split_of
from tests.factories import six_steps
from traces.blinding.people import Person
from traces.formats.model import Origin, Step, StepKind, Trace


def views_of(scores, ranks=(), *, tie=None, labels=(), steps=None, outcome="completed"):
    """One task, with a run for each score. Return its rows and what was left out, by view."""
    rows = {table.name: [] for table in TASK_TABLES}
    rows["tasks"] = [{"task_id": 1, "prompt": "The task.", "is_reviewed": True}]
    traces = {}
    for run, score in enumerate(scores, 1):
        rows["runs"].append({"run_id": run, "arm": f"Arm {run}", "allows_training": True, "outcome": outcome})
        rows["verdicts"].append({"kind": "score", "run_id": run, "dimension": "d", "value": score, "agreement": 0.5})
        traces[run] = Trace("atif", (steps or {}).get(run) or six_steps(answer=f"Answer {run}."))
    for run, rank in enumerate(ranks, 1):
        rows["verdicts"].append({"kind": "rank", "run_id": run, "dimension": None, "value": rank, "tie": tie})
    for step, is_good, role in labels:
        rows["step_labels"].append({"run_id": 1, "step": step, "is_good": is_good, "role": role, "is_final": True})
    views = TrainingViews({"d": 5}, rubric_version=1)
    found = {name: [] for name in views.left_out}
    for name, row in views.rows_for(rows, traces):
        found[name].append(row)
    return found, views.left_out


def test_sft_keeps_tool_names_arguments_and_reasoning():
    prompt, read, *rest = six_steps()
    read.tool.arguments = {"file_path": "calc.py"}
    steps = [prompt, Step(2, 1, StepKind.REASONING, "Read it first."), read, *rest]

    [row] = views_of([5], steps={1: steps})[0]["sft"]

    assert row["messages"][:3] == [
        {"role": "user", "content": prompt.text},
        {
            "role": "assistant",
            "content": "",
            "reasoning_content": "Read it first.",
            "tool_calls": [{"type": "function", "function": {"name": "Read", "arguments": {"file_path": "calc.py"}}}],
        },
        {"role": "tool", "name": "Read", "content": read.tool.output},
    ]
    assert [tool["function"]["name"] for tool in row["tools"]] == ["Bash", "Edit", "Read"]


@pytest.mark.parametrize(
    ("score", "labels"), [(5, [True]), (4, [True]), (3.5, []), (3, []), (2.5, [False]), (None, [])]
)
def test_only_clear_runs_get_a_label(score, labels):
    found, left_out = views_of([score])
    assert [row["label"] for row in found["unpaired"]] == labels
    assert len(found["sft"]) == labels.count(True)
    assert left_out["unpaired"]["unclear"] == (not labels)


def test_an_unfinished_run_is_never_an_example_and_an_outage_is_never_a_label():
    assert views_of([5], outcome="abandoned")[0]["sft"] == []
    assert views_of([1], outcome="infrastructure_failed")[0]["unpaired"] == []


def test_a_ranking_gives_each_untied_pair_with_its_margin():
    found, left_out = views_of([2, 5, 4], [3, 1, 1])
    pairs = [(row["chosen_arm"], row["rejected_arm"], row["score_margin"]) for row in found["preference"]]
    assert pairs == [("Arm 2", "Arm 1", 0.75), ("Arm 3", "Arm 1", 0.5)]
    assert found["preference"][0]["chosen"][-1]["content"] == "Answer 2."
    assert left_out["preference"] == {"tie": 1}


def test_a_tie_gives_no_pair_but_both_bad_gives_labels():
    found, _ = views_of([3, 3], [1, 1], tie="both_bad")
    assert (found["preference"], [row["label"] for row in found["unpaired"]]) == ([], [False, False])


def test_a_pair_says_whether_the_follow_ups_differed():
    longer = [*six_steps(), Step(7, 2, StepKind.USER, "No, again.", Origin.HUMAN), Step(8, 2, StepKind.AGENT, "Done.")]
    assert not views_of([5, 2], [1, 2])[0]["preference"][0]["follow_ups_differ"]
    assert views_of([5, 2], [1, 2], steps={2: longer})[0]["preference"][0]["follow_ups_differ"]


def test_unlabelled_and_disputed_steps_are_left_out_and_counted():
    labels = [
        (2, True, "owner"),
        (3, True, "owner"),
        (3, False, "reviewer"),
        (4, True, "owner"),
        (4, False, "adjudicator"),
    ]
    found, left_out = views_of([3], labels=labels)
    assert [(row["steps"], row["labels"]) for row in found["stepwise"]] == [([2, 4], [True, False])]
    assert left_out["stepwise"] == {"disputed_step": 1, "unlabelled_step": 2}


def test_a_repository_has_one_split_however_it_is_spelled():
    for number in range(100):
        spellings = (f"https://git.example.com/a/R{number}.git", f"git@git.example.com:b/r{number}", f"C:\\r{number}\\")
        assert len({split_of(spelling, task) for task, spelling in enumerate(spellings)}) == 1


def test_splits_never_move():
    held_out = {split: [n for n in range(60) if split_of(f"r{n}", 0) == split] for split in ("validation", "test")}
    assert held_out == {"validation": [1, 57], "test": [12, 16, 17, 56]}


@pytest.mark.parametrize(
    ("text", "is_prose", "masked"),
    [
        ("Author: José Page <jp@example.com>", False, "Author: [expert] <[expert]>"),
        ("/home/jose.page/src and PAGE, JOSÉ", False, "/home/[expert]/src and [expert]"),
        ("class Page: page = 1", False, "class Page: page = 1"),
        ("José read the page, as did Josephine.", True, "[expert] read the page, as did Josephine."),
        ("由王小明提交", False, "由[expert]提交"),
    ],
)
def test_names_are_masked_and_code_is_spared(text, is_prose, masked):
    masker = Masker([Person("José Page", "jp@example.com"), Person("王小明", "wang@example.com")])
    assert masker.text(text, is_prose=is_prose) == masked
