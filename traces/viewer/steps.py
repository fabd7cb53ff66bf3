"""Lays out one step: its header, and a body that is either folded or a page of the whole."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.utils.safestring import SafeString

from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind
from traces.viewer.lines import Line, draw, edit_lines, file_changes, plain_lines, source_lines
from traces.viewer.prose import markdown
from traces.viewer.text import how_many_fit, page_ranges, printable

SUBJECT_CHARACTERS = 300
MARKDOWN_CHARACTERS = 60_000
CHARACTERS_PER_LINE = 160  # a folded block's room, for each line that it may show
WORTH_FOLDING = 4

_SPEAKERS = {
    Origin.HUMAN: "Person",
    Origin.ASIDE: "Person, mid-turn",
    Origin.INTERRUPTION: "Person",
    Origin.INJECTED: "Added by the harness",
    Origin.SUMMARY: "Summary of earlier steps",
}
_VERBS = {"shell": "Shell", "read": "Read", "edit": "Edit", "search": "Search", "other": "Tool"}
_VOICES = {"agent": "Agent", "reasoning": "Reasoning", "system": "System"}


def style_of(kind: str, origin: str | None, tool_kind: str | None) -> str:
    """The class that a step has in the list and in the outline."""
    if kind == StepKind.USER:
        return "person" if origin in (Origin.HUMAN, Origin.ASIDE, Origin.INTERRUPTION) else "system"
    return tool_kind or kind


@dataclass(frozen=True)
class Block:
    name: str  # "prose", "command", "input", "diff" or "output"
    lines: list[Line]
    head: int  # how many lines show while it is folded
    tail: int = 0
    markdown: str = ""


@dataclass(frozen=True)
class Part:
    name: str
    html: SafeString
    hidden_lines: int = 0  # folded away after it


@dataclass
class Body:
    parts: list[Part] = field(default_factory=list)
    hidden_lines: int = 0
    page: int = 1
    pages: int = 1


class Layout:
    """`step` has been through `TraceView.shown_step`."""

    def __init__(self, step: Step) -> None:
        self.step, self.tool = step, step.tool
        self.style = style_of(step.kind, step.origin, step.tool.kind if step.tool else None)
        self.changes = file_changes(step.tool.diff) if step.tool else []
        self.added = sum(file.added for file in self.changes)
        self.removed = sum(file.removed for file in self.changes)
        self.is_failure = step.tool is not None and step.tool.status == Status.ERROR
        self.opens_turn = step.origin == Origin.HUMAN
        self.blocks = [block for block in self._blocks() if block.lines]

    @property
    def title(self) -> str:
        if self.tool:
            is_named = self.tool.kind == ToolKind.OTHER and self.tool.name != ToolKind.OTHER
            return printable(self.tool.name[:80]) if is_named else _VERBS[self.tool.kind]
        return _SPEAKERS[self.step.origin] if self.step.origin else _VOICES.get(self.step.kind, "User")

    @property
    def subject(self) -> str:
        subject = self.tool.subject.strip() if self.tool and self.tool.subject != self.title else ""
        first = subject.partition("\n")[0][:SUBJECT_CHARACTERS]
        return first if first == subject else "" if self.style == "shell" else f"{first} …"

    @property
    def is_about_a_path(self) -> bool:
        return self.tool is not None and self.style in ("read", "edit") and self.tool.paths == [self.subject]

    @property
    def outcome(self) -> tuple[str, str] | None:
        """A badge's text and tone."""
        if self.tool is None:
            return None
        if self.tool.status in (Status.REJECTED, Status.CANCELLED):
            return str(self.tool.status), "warn"
        if self.tool.exit_code is not None:
            return (
                f"exit {self.tool.exit_code}",
                "bad" if self.is_failure else "warn" if self.tool.exit_code else "good",
            )
        if self.is_failure:
            return "failed", "bad"
        return ("no result", "") if self.tool.output is None and self.tool.status == Status.UNKNOWN else None

    def text(self) -> str:
        """What a search reads: what the step shows when it is unfolded."""
        return "\n".join([self.subject, *(line.text for block in self.blocks for line in block.lines)])

    def folded(self) -> Body:
        body = Body()
        for block in self.blocks:
            lengths = [len(line.text) for line in block.lines]
            room = block.head + block.tail + WORTH_FOLDING if block.head else 0
            if how_many_fit(lengths, room, room * CHARACTERS_PER_LINE) == len(lengths):
                body.parts.append(_part(block, block.lines))
                continue
            head = block.lines[: how_many_fit(lengths, block.head, block.head * CHARACTERS_PER_LINE)]
            tail = how_many_fit(lengths[len(head) :][::-1], block.tail, block.tail * CHARACTERS_PER_LINE)
            hidden = len(lengths) - len(head) - tail
            if block.head and not head:
                head = [Line(f"{block.lines[0].text[: block.head * CHARACTERS_PER_LINE]} …", block.lines[0].kind)]
            body.hidden_lines += hidden
            if head:
                body.parts.append(_part(block, head, hidden))
            if tail:
                body.parts.append(_part(block, block.lines[-tail:]))
        return body

    def whole(self, page: int = 1, sought: str = "") -> Body:
        """One page of the body: that number, or the first that holds `sought`."""
        lines = [(block, line) for block in self.blocks for line in block.lines]
        pages = page_ranges([len(line.text) for _, line in lines]) or [range(0)]
        if sought:
            place = next((at for at, (_, line) in enumerate(lines) if sought.lower() in line.text.lower()), 0)
            page = next((number for number, places in enumerate(pages, 1) if place in places), 1)
        page = min(max(page, 1), len(pages))
        shown = [lines[place] for place in pages[page - 1]]
        by_block = [(block, [line for owner, line in shown if owner is block]) for block in self.blocks]
        return Body([_part(block, lines) for block, lines in by_block if lines], page=page, pages=len(pages))

    def _blocks(self) -> Iterator[Block]:
        head = {"person": 30, "agent": 50, "reasoning": 3}.get(self.style, 2)
        yield Block("prose", plain_lines(self.step.text), head, markdown=self.step.text)
        if (tool := self.tool) is None:
            return
        if self.subject != tool.subject.strip() and tool.subject != self.title:
            yield Block("command", plain_lines(tool.subject, "bash" if self.style == "shell" else ""), 8)
        yield Block("input", plain_lines(_input(tool)), 4)
        yield Block("diff", edit_lines(self.changes), 30)
        output = tool.output or ""
        if self.is_failure or tool.status == Status.REJECTED:
            yield Block("output", plain_lines(output), 6, 12)
        elif tool.kind == ToolKind.READ:
            yield Block("output", source_lines(output, tool.paths[0] if len(tool.paths) == 1 else ""), 0)
        elif tool.kind == ToolKind.SHELL and output.startswith("diff --git "):
            yield Block("output", _patch_lines(output), 12)
        elif tool.kind == ToolKind.SHELL:
            yield Block("output", plain_lines(output), 4, 4)
        else:
            yield Block("output", plain_lines(output), 0 if self.changes else 3)


def _part(block: Block, lines: list[Line], hidden_lines: int = 0) -> Part:
    if block.name != "prose":
        return Part(block.name, draw(lines), hidden_lines)
    text = block.markdown if len(lines) == len(block.lines) and not hidden_lines else "\n".join(x.text for x in lines)
    return Part(block.name, markdown(text) if len(text) <= MARKDOWN_CHARACTERS else draw(lines), hidden_lines)


def _patch_lines(patch: str) -> list[Line]:
    return [line for file in file_changes(patch) for line in (Line(file.path, "file"), *file.lines)]


def _input(tool: ToolCall) -> str:
    """The arguments, where the subject or the diff does not already say what the call did."""
    if tool.name == tool.kind and tool.arguments.keys() <= {"action", "command", "path", "query", "input"}:
        return printable(str(tool.arguments.get("input", "")))  # a blind step
    if tool.diff if tool.kind == ToolKind.EDIT else tool.subject and tool.kind != ToolKind.OTHER:
        return ""
    return printable(
        "\n".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)}"
            for name, value in tool.arguments.items()
            if value != tool.subject
        )
    )
