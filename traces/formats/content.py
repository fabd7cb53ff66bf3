"""The text in message content, and who wrote it."""

import json
import re
from typing import Any

from traces.formats.model import Origin, Usage
from traces.formats.values import Record, first_string, integer, mapping, string, total

MEDIA = {
    **dict.fromkeys(("image", "image_url", "input_image"), "[image]"),
    **dict.fromkeys(("audio", "input_audio"), "[audio]"),
    **dict.fromkeys(("document", "file", "input_file", "blob", "video"), "[file]"),
}
CONTEXT_TAG = re.compile(r"<(system-reminder|ide_[a-z_]{1,30})>")
HARNESS_MESSAGE = re.compile(
    r"<(command-(name|message|args)|local-command-\w+|bash-(input|stdout|stderr)|task-notification"
    r"|user-prompt-submit-hook|teammate-message)[ >]|Caveat: The messages below were generated"
)


def text_of(content: Any) -> str:
    """Content is a string, a block or a list of blocks. Media become a short placeholder."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(text for block in content if (text := text_of(block)))
    if isinstance(content, dict):
        if placeholder := MEDIA.get(string(content, "type")):
            return placeholder
        if "inlineData" in content:
            return "[image]" if string(content, "inlineData", "mimeType").startswith("image") else "[file]"
        if isinstance(content.get("text"), str) or content.get("type") in ("text", "refusal"):
            return first_string(content, "text", "content", "refusal")
    return json.dumps(content, ensure_ascii=False)


def has_words(content: Any) -> bool:
    blocks = content if isinstance(content, list) else [content]
    return any(without_context(text_of(block)) for block in blocks if string(block, "type") not in MEDIA)


def between(text: str, opening: str, closing: str) -> str | None:
    _, opened, rest = text.partition(opening)
    inside, closed, _ = rest.partition(closing)
    return inside if opened and closed else None


def without_context(text: str) -> str:
    """A user's message without the reminders and editor state that the harness wrapped into it."""
    kept, position = [], 0
    while tag := CONTEXT_TAG.search(text, position):
        end = text.find(f"</{tag[1]}>", tag.end())
        if end < 0:
            break
        kept.append(text[position : tag.start()])
        position = end + len(tag[1]) + 3
    return "".join([*kept, text[position:]]).strip()


def origin_of(text: str) -> Origin:
    """For Claude Code's user messages, which also turn up inside other formats."""
    if text.startswith("[Request interrupted by user"):
        return Origin.INTERRUPTION
    if text.startswith("This session is being continued from a previous conversation"):
        return Origin.SUMMARY
    return Origin.INJECTED if HARNESS_MESSAGE.match(text) else Origin.HUMAN


def api_usage(usage: Record, cost: float | None = None) -> Usage | None:
    """Token counts as the OpenAI or the Anthropic API states them. Only the second leaves the cache out of input."""
    cache_read = integer(usage, "cache_read_input_tokens")
    details = mapping(usage, "prompt_tokens_details") or mapping(usage, "input_tokens_details")
    cached = integer(details, "cached_tokens") if "cached_tokens" in details else cache_read
    if "prompt_tokens" in usage:
        return known_usage(integer(usage, "prompt_tokens"), cached, integer(usage, "completion_tokens"), cost)
    sent = total(integer(usage, "input_tokens"), cache_read, integer(usage, "cache_creation_input_tokens"))
    return known_usage(sent, cached, integer(usage, "output_tokens"), cost)


def known_usage(sent: int | None, cached: int | None, received: int | None, cost: float | None = None) -> Usage | None:
    stated: list[Any] = [None if value is None or value < 0 else value for value in (sent, cached, received, cost)]
    return Usage(*stated) if any(value is not None for value in stated) else None
