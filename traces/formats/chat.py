"""Message lists in the style of the OpenAI and Anthropic APIs, which many formats wrap."""

from collections.abc import Iterator
from typing import Any

from traces.formats.builder import TraceBuilder
from traces.formats.content import api_usage, has_words, text_of, without_context
from traces.formats.document import Document
from traces.formats.model import Origin, Status
from traces.formats.values import Record, dig, first_string, mapping, mappings, moment, number, string

MESSAGE_KEYS = ("messages", "traj", "input", "conversation")
CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use")
REASONING_BLOCKS = ("thinking", "reasoning", "redacted_thinking")


def is_message(record: Record) -> bool:
    roles = ("system", "developer", "user", "assistant", "tool")
    return string(record, "role").lower() in roles and ("content" in record or "tool_calls" in record)


def messages_in(record: Record) -> list[Record]:
    """The messages of a wrapper, a logged response included."""
    for holder in (record, mapping(record, "request"), mapping(record, "body")):
        for key in MESSAGE_KEYS:
            if any(map(is_message, messages := mappings(holder, key))):
                response = mapping(record, "response") or record
                replies = [mapping(choice, "message") for choice in mappings(response, "choices")[:1]] or [response]
                return messages + [reply for reply in replies if is_message(reply) and reply != messages[-1]]
    return []


def tool_names(definitions: list[Record]) -> list[str] | None:
    """From a request's tool list. A tool that the provider runs may have only a type."""
    names = {string(tool, "function", "name") or first_string(tool, "name", "type") for tool in definitions}
    return sorted(names - {""}) or None


def offered_tools(wrapper: Record) -> list[str] | None:
    holders = (wrapper, mapping(wrapper, "request"), mapping(wrapper, "body"))
    return tool_names([tool for holder in holders for key in ("tools", "functions") for tool in mappings(holder, key)])


def head_messages(document: Document) -> Iterator[Record]:
    for record in document.head:
        yield from messages_in(record) or ([record] if is_message(record) else [])


def conversations(document: Document) -> Iterator[tuple[Record, list[Record]]]:
    """Each wrapper with its messages. Bare messages form one conversation with an empty wrapper."""
    bare: list[Record] = []
    held: tuple[Record, list[Record]] | None = None
    for _, record in document.records():
        if not (messages := messages_in(record)):
            bare.append(record)
            continue
        # A log of requests repeats the history, so a request gives way to the one that continues it.
        if held and not ("response" in held[0] and _continues(messages, held[1])):
            yield held
        held = record, messages
    if held:
        yield held
    if any(map(is_message, bare)):
        yield {}, bare
    elif bare:
        document.warn(f"Skipped {len(bare):,} record(s) that hold no messages.")


def _continues(later: list[Record], earlier: list[Record]) -> bool:
    pairs = zip(later, earlier[:-1], strict=False)
    return len(later) > len(earlier) and all(text_of(a.get("content")) == text_of(b.get("content")) for a, b in pairs)


def blocks_of(content: Any) -> list[Record]:
    blocks = content if isinstance(content, list) else [content]
    return [block if isinstance(block, dict) else {"type": "text", "text": text_of(block)} for block in blocks]


def add_reply(builder: TraceBuilder, message: Record) -> None:
    builder.reasoning(first_string(message, "reasoning_content", "reasoning"))
    for block in blocks_of(message.get("content")):
        block_type = string(block, "type")
        if block_type in CALL_BLOCKS:
            builder.call(string(block, "name"), block.get("input"), string(block, "id"))
        elif block_type in REASONING_BLOCKS:
            if not block.get("redacted"):
                builder.reasoning(first_string(block, "thinking", "reasoning", "text"))
        elif block_type.endswith("tool_result"):
            add_result(builder, block)
        else:
            builder.agent(text_of(block))
    builder.agent(string(message, "refusal"))
    legacy = [{"function": message["function_call"]}] if mapping(message, "function_call") else []
    for call in mappings(message, "tool_calls") or legacy:
        function = mapping(call, "function") or call
        name = first_string(function, "name", "function")
        builder.call(name, function.get("arguments", function.get("args")), string(call, "id") or name)


def add_result(builder: TraceBuilder, block: Record) -> None:
    if call := builder.called(string(block, "tool_use_id")):
        builder.answer(call, text_of(block.get("content")), Status.ERROR if block.get("is_error") else Status.OK)


def add_user_message(builder: TraceBuilder, message: Record) -> None:
    blocks = blocks_of(message.get("content"))
    said = [block for block in blocks if block.get("type") != "tool_result"]
    for block in blocks:
        if block.get("type") == "tool_result":
            add_result(builder, block)
    if has_words(said) or (len(said) == len(blocks) and without_context(text_of(said))):
        builder.user(without_context(text_of(said)))
    else:
        builder.user(text_of(said), Origin.INJECTED)


def add_conversation(builder: TraceBuilder, wrapper: Record, messages: list[Record]) -> None:
    request, response = mapping(wrapper, "request") or mapping(wrapper, "body") or wrapper, mapping(wrapper, "response")
    builder.use_model(string(request, "model"))
    builder.use_model(string(response, "model"))
    builder.system(text_of(request.get("system") or request.get("instructions")))
    start = 0
    for position, message in enumerate(messages, 1):
        builder.source, builder.time = f"message {position}", moment(message, "timestamp")
        role, start = string(message, "role").lower(), len(builder.steps)
        if role == "assistant":
            builder.use_model(string(message, "model"))
            add_reply(builder, message)
            if message is not response:
                builder.charge(start, api_usage(mapping(message, "usage")))
        elif role == "user":
            add_user_message(builder, message)
        elif role in ("system", "developer"):
            builder.system(text_of(message.get("content")))
        elif message.get("type") == "function_call":
            builder.call(string(message, "name"), message.get("arguments"), string(message, "call_id"))
        elif role in ("tool", "function") or message.get("type") == "function_call_output":
            if call := builder.called(first_string(message, "tool_call_id", "call_id", "name")):
                builder.answer(call, text_of(message.get("content", message.get("output"))), Status.UNKNOWN)
        else:
            builder.skip_message(role or string(message, "type"))
    usage = dig(response, "usage") or wrapper.get("usage")
    builder.charge(start, api_usage(mapping(usage), number(wrapper, "cost")))
