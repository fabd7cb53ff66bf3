import pytest
from django.urls import reverse

from analytics.planning import Noise, advise, measured_noise
from analytics.results import set_thresholds
from stats.power import study_power
from tests import factories


def plan(world, headers=None, **query):
    query = {name if name == "study" else f"study-{name}": value for name, value in query.items()}
    return factories.browser_for(world.manager).get(reverse("plan_study"), query, headers=headers)


def test_the_plan_is_the_fewest_experts_who_reach_the_power_at_the_level_spent():
    advice = advise(mode="single", change=0.5, tasks_each=10, noise=Noise(), anchor_percent=50)
    design = {"tasks_each": 10, "correlation": 0.16, "level": 0.05 / 60, "one_sided": True}
    experts = advice.chosen.experts

    assert study_power(0.5, 1, experts=experts - 1, **design) < 0.8 <= study_power(0.5, 1, experts=experts, **design)
    assert advice.sentence.endswith(f"each: {experts * 20} tasks, with 50% of them anchored.")


def test_a_ranking_needs_more_experts_than_one_comparison():
    gsb, ranking = (advise(mode=mode, change=0.2, tasks_each=8, noise=Noise()) for mode in ("gsb", "ranking"))

    assert 30 < gsb.chosen.experts < 40 < ranking.chosen.experts


def test_a_study_plans_from_its_own_thresholds(world):
    study = world.dropped.study
    before = plan(world, study=study.pk).context["advice"].chosen.experts
    set_thresholds(actor=world.manager, study_id=study.pk, planned_rounds=1)

    assert plan(world, study=study.pk).context["advice"].chosen.experts < before


def test_noise_is_measured_once_there_are_enough_judgments(world, monkeypatch):
    assert measured_noise(world.gsb.study) == Noise()

    monkeypatch.setattr("analytics.planning.FEWEST_JUDGMENTS", 6)
    assert measured_noise(world.gsb.study).tie_share == 0.17
    noise = measured_noise(world.dropped.study)
    assert (noise.spread, noise.source) == (0.41, "The spread is from round 3.")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"mode": "gsb", "change": 0.3}, "To detect a GSB score of 0.3"),
        ({"mode": "gsb", "change": 0.9}, "at most 0.7"),
        ({"change": "nan"}, "Change to detect: Enter a number."),
        ({"mode": "other"}, "Select a valid choice."),
        ({"change": 0.01, "spread": 9}, "Plan for a larger one."),
    ],
)
def test_the_set_up_gets_advice_or_a_reason(world, query, words):
    assert words in plan(world, {"HX-Request": "true"}, **query).text
