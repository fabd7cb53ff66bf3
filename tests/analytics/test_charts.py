from xml.etree import ElementTree

from analytics.access import visible_results
from analytics.exhibits import round_exhibits, trend_exhibits
from analytics.results import current_result
from analytics.trends import study_trend


def texts(panel):
    return [node.text for node in ElementTree.fromstring(panel.chart).iter("{http://www.w3.org/2000/svg}text")]


def test_the_trend_names_its_rounds_and_marks_the_alert(world):
    found = visible_results(world.manager, world.dropped.study.rounds.all())
    panels = {panel.title: panel for panel in trend_exhibits(study_trend(found))[0].panels}

    assert "Fluidity of the experience" not in panels
    assert all(label in panels["Tool use"].chart for label in ("R1", "R3", "var(--bad"))
    assert "var(--bad" not in panels["Context understanding"].chart


def test_bars_show_their_counts_and_intervals_their_names(world):
    bars, intervals = (round_exhibits(current_result(r).data)[0].panels[0] for r in (world.gsb, world.dropped))

    assert {"Overall", "5", "1"} <= set(texts(bars))
    assert {"Tool use", "Change in points"} <= set(texts(intervals))
