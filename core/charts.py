"""Altair charts as inline SVG that takes its colours from the stylesheet, in light and dark."""

import hashlib
import json
import re
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from django.core.cache import cache
from django.core.serializers.json import DjangoJSONEncoder
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

Arguments = ParamSpec("Arguments")

# The fallbacks serve a page without our tokens. Vega cannot blend these, so shade by opacity, not by a colour ramp.
BRAND = "var(--brand, #3654c8)"
GOOD = "var(--good, #17693a)"
WARN = "var(--warn, #7d5200)"
BAD = "var(--bad, #b3261e)"
TEXT = "var(--text, #1a1e26)"
MUTED = "var(--muted, #565e6c)"
LINE = "var(--line, #dde1e7)"
SURFACE = "var(--surface, #ffffff)"

CACHE_SECONDS = 24 * 3600

_LABELS = {"labelColor": MUTED, "labelFontSize": 12, "titleColor": MUTED, "titleFontSize": 12, "titleFontWeight": 400}
_THEME = {
    "background": None,
    "font": "Helvetica, Arial, sans-serif",  # what vl-convert measures text with
    "view": {"stroke": None},
    "mark": {"color": BRAND},
    "text": {"color": TEXT, "fontSize": 12},
    "rule": {"color": MUTED},
    "title": {"color": TEXT, "fontSize": 13},
    "axis": _LABELS | {"domainColor": LINE, "gridColor": LINE, "tickColor": LINE},
    "legend": _LABELS,
    "header": _LABELS,
    "range": {"category": [BRAND, WARN, GOOD, BAD, MUTED]},
}


def chart(draw: Callable[Arguments, Any]) -> Callable[Arguments, SafeString]:
    """Turn a function that returns an Altair chart into one that returns its markup, cached by the arguments.

    The arguments are plain data. Import Altair inside the function, so that a cached chart never loads it, and give
    the chart a `description` for screen readers.
    """

    @wraps(draw)
    def cached(*args: Arguments.args, **kwargs: Arguments.kwargs) -> SafeString:
        call = json.dumps([draw.__module__, draw.__qualname__, args, kwargs], cls=DjangoJSONEncoder)
        key = f"chart:{hashlib.sha256(call.encode()).hexdigest()}"
        markup = cache.get_or_set(key, lambda: _render(draw(*args, **kwargs), key[-8:]), CACHE_SECONDS)
        return mark_safe(str(markup))

    return cached


def _render(drawn: Any, suffix: str) -> str:
    import vl_convert

    spec = drawn.to_dict(validate=False)
    own = spec.get("config", {})
    spec["config"] = own | {
        name: value | own.get(name, {}) if isinstance(value, dict) else value for name, value in _THEME.items()
    }
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    # Vega numbers clip paths from 1 in each chart, and a page holds several charts.
    svg = re.sub(r'( id="|="url\(#)((?:clip|gradient_)\d+)', rf"\1\2-{suffix}", svg)
    label = spec.get("description", "Chart")
    return format_html('<div class="chart" role="img" aria-label="{}">{}</div>', label, mark_safe(svg))
