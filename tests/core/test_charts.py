from xml.etree import ElementTree

from core import charts

drawn = []


@charts.chart
def bars(rows):
    import altair as alt

    drawn.append(rows)
    return alt.Chart(alt.Data(values=rows), description="Some <bars>").mark_bar(clip=True).encode(x="n:Q", y="name:N")


def test_a_chart_is_inert_markup_in_the_colours_of_the_stylesheet():
    hostile = '"><script>x</script>'

    root = ElementTree.fromstring(bars([{"name": hostile, "n": 3}]))

    elements = list(root.iter())
    assert root.get("aria-label") == "Some <bars>"
    assert hostile in [element.text for element in elements]
    assert not [e for e in elements if "style" in e.attrib or e.tag.endswith(("script", "style"))]
    colours = {e.get(name) for e in elements for name in ("fill", "stroke")} - {None, "none"}
    assert charts.BRAND in colours
    assert all(colour.startswith("var(--") for colour in colours)


def test_a_chart_is_drawn_once_for_the_same_data():
    drawn.clear()

    first, again, other = (bars([{"name": "a", "n": n}]) for n in (1, 1, 2))

    assert first == again != other
    assert len(drawn) == 2
