"""Messages as the Anthropic API takes them."""

from collections.abc import Iterator

from traces.formats.builder import TraceBuilder
from traces.formats.chat import CALL_BLOCKS, add_conversation, conversations, head_messages, offered_tools
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Trace
from traces.formats.values import mappings


def detect(document: Document) -> bool:
    blocks = (block for message in head_messages(document) for block in mappings(message, "content"))
    return any(block.get("type") in (*CALL_BLOCKS, "tool_result") for block in blocks)


def read(document: Document) -> Iterator[Trace]:
    for wrapper, messages in conversations(document):
        builder = TraceBuilder(document, "anthropic_messages")
        add_conversation(builder, wrapper, messages)
        builder.trace.tool_names = offered_tools(wrapper)
        yield builder.finish()


FORMAT = Format(
    name="anthropic_messages",
    title="Anthropic messages",
    hint="Save the request body, with its model and messages, from your application or proxy as JSON.",
    rank=130,
    detect=detect,
    read=read,
)
