"""Chat messages as the OpenAI API takes them: a bare list, a wrapper, or a request with its response."""

from collections.abc import Iterator

from traces.formats.builder import TraceBuilder
from traces.formats.chat import add_conversation, conversations, head_messages, offered_tools
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Trace


def read(document: Document) -> Iterator[Trace]:
    for wrapper, messages in conversations(document):
        builder = TraceBuilder(document, "openai_messages")
        add_conversation(builder, wrapper, messages)
        builder.trace.tool_names = offered_tools(wrapper)
        yield builder.finish(knows_failures=False)


FORMAT = Format(
    name="openai_messages",
    title="OpenAI chat messages",
    hint="Save the list of messages from your application as JSON, alone or inside the logged request.",
    rank=140,
    detect=lambda document: any(head_messages(document)),
    read=read,
)
