"""The statistics against reference values from other libraries, on public data sets."""

import json
import math
import os
from pathlib import Path

import pandas as pd
import pytest

from stats.aggregate import dawid_skene, majority_vote
from stats.agreement import fleiss_kappa, gwet_ac, icc
from stats.alpha import LEVELS, alpha
from stats.bradley_terry import bradley_terry, side_advantage
from stats.davidson import davidson
from stats.rankings import head_to_head, summarise_rankings

CORPUS = os.environ.get("JURYBOX_CORPUS")
pytestmark = pytest.mark.skipif(not CORPUS, reason="JURYBOX_CORPUS is not set")
FOLDER = Path(CORPUS or ".") / "judgments"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())["files"] if CORPUS else {}


def files(*folders, having=None):
    return [name for name, keys in EXPECTED.items() if name.startswith(folders) and (not having or having in keys)]


def close(expected):
    return pytest.approx(expected, abs=1e-6)


def rating_sets(name):
    table, expected = pd.read_csv(FOLDER / name), EXPECTED[name]
    if "dimensions" not in expected:
        return [(table, expected)]
    pooled = table.assign(item=table["item"] + table["dimension"])
    parts = [(rows, expected["dimensions"][dimension]) for dimension, rows in table.groupby("dimension")]
    return [*parts, (pooled, expected["pooled"])]


@pytest.mark.parametrize("name", files("ratings"))
def test_agreement(name):
    for table, expected in rating_sets(name):
        items, values = table["item"], table["value"]
        nominal, ac1 = alpha(items, values, level="nominal", draws=0), gwet_ac(items, values)
        found = {
            "n_pairable_items": nominal.items,
            "percent_agreement": nominal.raw_agreement,
            "ac1": ac1.estimate,
            "ac1_se": ac1.standard_error,
            "fleiss_kappa_generalised": fleiss_kappa(items, values, generalised=True).estimate,
        }
        for level in LEVELS:
            if f"alpha_{level}" in expected:
                found[f"alpha_{level}"] = alpha(items, values, level=level, draws=0).estimate
        for weights in ("linear", "quadratic", "ordinal"):
            if f"ac2_{weights}" in expected:
                found[f"ac2_{weights}"] = gwet_ac(items, values, weights=weights).estimate
        if "icc_1_1" in expected:
            forms = icc(items, table["rater"], values).forms
            assert len(forms) == 6
            found |= {f"icc_{form}": interval.estimate for form, interval in forms.items()}
        assert found == close({key: expected[key] for key in found})
        assert fleiss_kappa(items, values).estimate == close(expected.get("fleiss_kappa"))


@pytest.mark.parametrize("name", files("ratings", having="dawid_skene_priors"))
def test_dawid_skene_priors_and_labels(name):
    table, expected = pd.read_csv(FOLDER / name), EXPECTED[name]
    fit = dawid_skene(table["item"], table["rater"], table["value"], pseudo_count=0, tolerance=0, max_iterations=1000)
    assert {str(value): prior for value, prior in fit.priors.items()} == close(expected["dawid_skene_priors"])
    assert dict(zip(fit.items, fit.values, strict=True)) == expected["dawid_skene_labels"]


def accuracy(name, consensus):
    truth = pd.read_csv(FOLDER / name.replace(".csv", ".truth.csv"), index_col="item")["value"]
    return (pd.Series(consensus.values, consensus.items).reindex(truth.index) == truth).mean()


@pytest.mark.parametrize("pseudo_count", [0, 0.1, 0.5, 1])
@pytest.mark.parametrize("name", files("ratings", having="n_truth"))
def test_dawid_skene_accuracy(name, pseudo_count):
    table = pd.read_csv(FOLDER / name)
    fit = dawid_skene(table["item"], table["rater"], table["value"], pseudo_count=pseudo_count)
    assert accuracy(name, fit) >= EXPECTED[name]["accuracy_dawid_skene_100_iterations"] - 0.01


@pytest.mark.parametrize("name", files("ratings", having="n_truth"))
def test_majority_vote(name):
    table, expected = pd.read_csv(FOLDER / name), EXPECTED[name]
    vote = majority_vote(table["item"], table["value"])
    truth = pd.read_csv(FOLDER / name.replace(".csv", ".truth.csv"), index_col="item")["value"]
    ties = pd.Series(vote.tied, vote.items)[truth.index].sum()
    assert ties == expected["n_majority_ties"]
    assert accuracy(name, vote) == pytest.approx(expected["accuracy_majority_ties_split"], abs=ties / len(truth) + 1e-6)


def battles_of(name):
    """The battles, and each way of clustering them that the file allows."""
    table = pd.read_csv(FOLDER / name)
    if "rank" in table:
        battles = summarise_rankings(table["ranking"], table["model"], table["rank"]).battles
        return (battles.first, battles.second, battles.outcomes), {"bt_se_cluster_ranking": battles.clusters}
    outcomes = table["winner"].map({"a": 1, "tie": 0, "b": -1})
    return (table["model_a"], table["model_b"], outcomes), {"bt_se_cluster_rater": table.get("rater")}


def without_small_sample_factor(interval):
    return interval.standard_error * math.sqrt((interval.n - 1) / interval.n)


@pytest.mark.parametrize("name", files("battles", "rankings"))
def test_pairwise_models(name):
    (battles, clusterings), expected = battles_of(name), EXPECTED[name]
    board = bradley_terry(*battles)
    assert board.battles == expected["n_battles"]
    if expected["bt"] is None:
        assert board.reason
        return
    assert {arm: standing.strength.estimate for arm, standing in board.arms.items()} == close(expected["bt"])
    for key, clusters in {"bt_se_sandwich": None, **clusterings}.items():
        if key in expected:
            arms = bradley_terry(*battles, clusters=clusters).arms
            assert {arm: without_small_sample_factor(arms[arm].strength) for arm in arms} == close(expected[key])
    if "position_bias" in expected:
        bias = side_advantage(*battles)
        assert bias.estimate == close(expected["position_bias"])
        assert without_small_sample_factor(bias) == close(expected["position_bias_se"])
    if "davidson" in expected:
        fit = davidson(*battles)
        assert {arm: strength.estimate for arm, strength in fit.strengths.items()} == close(expected["davidson"])
        assert fit.nu.estimate == close(expected["davidson_nu"])
        if published := expected.get("published", {}).get("values", {}).get("davidson_worth"):
            worth = pd.Series({arm: math.exp(strength.estimate) for arm, strength in fit.strengths.items()})
            assert (worth / worth.sum()).to_dict() == pytest.approx(published, abs=1e-4)
            assert fit.nu.estimate == pytest.approx(expected["published"]["values"]["davidson_nu"], abs=1e-4)


@pytest.mark.parametrize("name", files("battles", "rankings", having="gsb"))
def test_gsb(name):
    expected = EXPECTED[name]["gsb"]
    wanted = {expected["model"], expected["baseline"]}
    (pair,) = [pair for pair in head_to_head(*battles_of(name)[0]) if {pair.arm, pair.other} == wanted]
    side = 1 if pair.arm == expected["model"] else -1
    result = pair.result
    assert [result.good, result.same, result.bad][::side] == [expected["good"], expected["same"], expected["bad"]]
    assert [side * result.pooled_score, result.sign_test_p] == close([expected["score"], expected["sign_test_p"]])


@pytest.mark.parametrize("name", files("rankings", having="mean_rank"))
def test_mean_rank(name):
    table = pd.read_csv(FOLDER / name)
    ranks = summarise_rankings(table["ranking"], table["model"], table["rank"]).mean_rank
    assert {arm: rank.estimate for arm, rank in ranks.items()} == close(EXPECTED[name]["mean_rank"])
