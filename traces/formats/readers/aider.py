"""Aider's chat history. Each launch is a trace. Edits stay in the reply's text, since Aider has no tool calls."""

import re
from collections.abc import Iterator
from itertools import groupby

from traces.formats.builder import TraceBuilder
from traces.formats.content import known_usage
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Origin, Trace
from traces.formats.values import moment

LAUNCH = re.compile(r"^# aider chat started at (.*)$", re.MULTILINE)
MODEL = re.compile(r"^(?:Main model|Models?): (\S+)", re.MULTILINE)
VERSION = re.compile(r"^Aider v(\S+)", re.MULTILINE)
AMOUNT = r"(\d{1,9}(?:\.\d{1,9})?)"
TOKENS = re.compile(
    rf"^Tokens: {AMOUNT}(k?) sent,.{{0,80}}? {AMOUNT}(k?) received\.(?:\sCost: \${AMOUNT})?", re.MULTILINE
)
CHAT_COMMAND = re.compile(r"/(?:ask|code|architect)\s+(?=\S)")


def read(document: Document) -> Iterator[Trace]:
    text = document.text()
    if "  \n" not in text and re.search(r"^(####|>) ", text, re.MULTILINE):
        document.warn("An editor removed the spaces at line ends, so a heading by the model may count as your input.")
        text = re.sub(r"(?m)^(####|>).*", r"\g<0>  ", text)
    _, *launches = LAUNCH.split(text)
    for started, log in zip(launches[::2], launches[1::2], strict=True):
        builder = TraceBuilder(document, "aider", "Aider")
        builder.time = moment(started.strip())
        builder.system("Session started.")
        builder.time = None
        reply_start = 0
        for speaker, lines in groupby(log.split("\n"), _speaker):
            if speaker == "input":
                _add_input(builder, "\n".join(line[5:].removesuffix("  ") for line in lines).strip())
            elif speaker == "notice":
                _add_notice(builder, "\n".join(line[2:].rstrip() for line in lines), reply_start)
            elif (reply := "\n".join(lines)).strip():
                reply_start = len(builder.steps)
                builder.agent(reply)
        yield builder.finish(knows_calls=False)


def _speaker(line: str) -> str:
    # A model writes headings and quotations too; only Aider's own lines end in two spaces.
    if line.endswith("  ") and re.match(r"(####|>)\s", line):
        return "input" if line.startswith("#") else "notice"
    return "reply"


def _add_input(builder: TraceBuilder, text: str) -> None:
    if command := CHAT_COMMAND.match(text):
        builder.user(text[command.end() :])
    elif text.startswith(("/", "!", "<blank>")) or "(Y)es/(N)o" in text.partition("\n")[0]:
        builder.user(text, Origin.INJECTED)
    else:
        builder.user(text)


def _add_notice(builder: TraceBuilder, text: str, reply_start: int) -> None:
    if version := VERSION.search(text):
        builder.trace.harness_version = version[1]
    for model in MODEL.findall(text):
        builder.use_model(model)
    builder.system(text)
    for sent, sent_unit, received, received_unit, cost in TOKENS.findall(text):
        usage = known_usage(
            _count(sent, sent_unit), None, _count(received, received_unit), float(cost) if cost else None
        )
        builder.charge(reply_start, usage)


def _count(amount: str, unit: str) -> int:
    return round(float(amount) * (1000 if unit else 1))


FORMAT = Format(
    name="aider",
    title="Aider chat history",
    hint="Take .aider.chat.history.md from the root of your repository. Each launch in it becomes a trace.",
    rank=170,
    detect=lambda document: bool(LAUNCH.search(document.opening)),
    read=read,
)
