"""Messages as Markdown. Tags stay text, and nothing is fetched from elsewhere."""

from functools import cache
from typing import Any

from django.utils.safestring import SafeString, mark_safe

from traces.viewer.highlighting import as_html, language_of, tokenise

_TAGS = "p br hr h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code span em strong s a table thead tbody tr th td"


def markdown(text: str) -> SafeString:
    parser, cleaner = _tools()
    return mark_safe(cleaner.clean(parser.render(text)))


def _fence(code: str, language: str, attributes: str) -> str:
    return "\n".join(map(as_html, tokenise(code.split("\n"), language_of(language))))


@cache
def _tools() -> tuple[Any, Any]:
    import nh3
    from markdown_it import MarkdownIt

    # A link definition and an entity would each show something other than what was written.
    parser = MarkdownIt("js-default", {"breaks": True, "highlight": _fence}).disable(["image", "reference", "entity"])
    cleaner = nh3.Cleaner(
        tags=set(_TAGS.split()),
        attributes={"a": {"href"}, "ol": {"start"}, "span": {"class"}},
        set_tag_attribute_values={"a": {"target": "_blank"}},
        url_schemes={"http", "https"},
        url_relative="deny",
    )
    return parser, cleaner
