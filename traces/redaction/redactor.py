"""Runs every finder over every field."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from traces.folding import fold
from traces.formats.model import Step, ToolCall, Trace
from traces.formats.terminal import without_escapes
from traces.redaction.credentials import find_credentials, find_named_value
from traces.redaction.findings import Finding, RemovalKind, cut_out
from traces.redaction.people import Accounts, find_emails
from traces.redaction.private_keys import find_private_keys
from traces.redaction.tokens import find_tokens

# A marker can uncover a neighbour that was glued to the secret. The limit keeps a long chain of them linear.
_MOST_PASSES = 4


@dataclass(frozen=True, slots=True)
class Removal:
    """Reported once for each step in which a value occurs."""

    kind: RemovalKind
    step: int | None
    hint: str  # safe to store


@dataclass(frozen=True, slots=True)
class RedactedText:
    text: str
    removals: list[Removal]


@dataclass(frozen=True, slots=True)
class Redacted:
    trace: Trace
    removals: list[Removal]


def redact_text(text: str, *, also: Sequence[str] = ()) -> RedactedText:
    redactor = _Redactor(also)
    redactor.accounts.learn(text)
    return RedactedText(redactor.text(text), redactor.removals)


def redact_trace(trace: Trace, *, also: Sequence[str] = ()) -> Redacted:
    """Return a redacted copy. `also` holds further literal strings to remove."""
    redactor = _Redactor(also)
    for step in trace.steps:
        for text in (step.tool.subject, *step.tool.paths, step.tool.output or "") if step.tool else (step.text,):
            redactor.accounts.learn(text)
    redacted = replace(
        trace,
        session_id=redactor.optional(trace.session_id),
        harness=redactor.optional(trace.harness),
        harness_version=redactor.optional(trace.harness_version),
        models=sorted({redactor.text(model) for model in trace.models}),
        tool_names=trace.tool_names and [redactor.text(name) for name in trace.tool_names],
        skipped_records=redactor.nested(trace.skipped_records),
        warnings=redactor.nested(trace.warnings),
        steps=[redactor.step(step) for step in trace.steps],
    )
    return Redacted(redacted, redactor.removals)


class _Redactor:
    def __init__(self, also: Sequence[str]) -> None:
        self.accounts = Accounts()
        self.removals: list[Removal] = []
        self._marked = [literal.strip() for literal in also if literal.strip()]
        self._marked_patterns = [_marked_pattern(literal) for literal in self._marked]
        self._step: int | None = None
        self._reported: set[str] = set()
        self._done: dict[str, str] = {}  # a step repeats its command or path in several fields

    def step(self, step: Step) -> Step:
        self._step, self._reported, self._done = step.number, set(), {}
        return replace(
            step,
            text=self.text(step.text),
            tool=self._tool(step.tool) if step.tool else None,
            model=self.optional(step.model),
            source=self.optional(step.source),
        )

    def _tool(self, tool: ToolCall) -> ToolCall:
        return replace(
            tool,
            name=self.text(tool.name),
            call_id=self.optional(tool.call_id),
            arguments=self.nested(tool.arguments),
            subject=self.text(tool.subject),
            paths=[self.text(path) for path in tool.paths],
            diff=self.text(tool.diff),
            output=self.optional(tool.output),
        )

    def nested(self, value: Any, name: str = "") -> Any:
        # Plain loops take one stack frame for each level, as the JSON parser that built the value did.
        if isinstance(value, str):
            value = self.text(value)
            return self._cut(value, list(find_named_value(name, value))) if name else value
        if isinstance(value, list | tuple):
            items = []
            for item in value:
                items.append(self.nested(item, name))
                name = item if isinstance(item, str) and item.startswith("--") else ""
            return items
        if isinstance(value, dict):
            entries: dict[str, Any] = {}
            for key, item in value.items():
                safe_key = self.text(str(key))
                while safe_key in entries:  # two keys became the same marker
                    safe_key += f" ({len(entries) + 1})"
                entries[safe_key] = self.nested(item, safe_key)
            return entries
        if isinstance(value, int) and str(value) in self._marked:
            return self.text(str(value))
        return value

    def optional(self, text: str | None) -> str | None:
        return text and self.text(text)

    def text(self, text: str) -> str:
        if text not in self._done:
            # A colour code can split a secret from its name, as grep's do. A text that holds one loses its colours.
            plain = without_escapes(text)
            redacted = self._settled(plain)
            self._done[text] = self._settled(text) if redacted == plain != text else redacted
        return self._done[text]

    def _settled(self, text: str) -> str:
        for _ in range(_MOST_PASSES):
            findings = list(self._find(text))
            previous, text = text, self._cut(text, findings)
            # Account names, by far the commonest finding, end at a separator and uncover nothing.
            if text == previous or all(finding.kind is RemovalKind.USER_NAME for finding in findings):
                break
        return text

    def _find(self, text: str) -> Iterator[Finding]:
        for pattern in self._marked_patterns:
            for match in pattern.finditer(text):
                yield Finding(*match.span(), RemovalKind.MARKED, f"{len(match[0])} characters")
        if len(text) < 6:
            return
        yield from find_private_keys(text)
        yield from find_tokens(text)
        yield from find_credentials(text, fold(text))
        yield from find_emails(text)
        yield from self.accounts.find(text)

    def _cut(self, text: str, findings: list[Finding]) -> str:
        if not findings:
            return text
        redacted, applied = cut_out(text, findings)
        for start, end, kind, hint in applied:
            value = hint if kind is RemovalKind.PRIVATE_KEY else text[start:end]  # not once for each line of a key
            if value not in self._reported:
                self._reported.add(value)
                is_safe = not any(literal in hint for literal in self._marked)
                self.removals.append(Removal(kind, self._step, hint if is_safe else f"{end - start} characters"))
        return redacted


def _marked_pattern(literal: str) -> re.Pattern[str]:
    """A literal of several lines also matches with other line ends and indentation, and inside a diff."""
    lines = [re.escape(line.strip()) for line in literal.splitlines() if line.strip()]
    return re.compile(r"[ \t]*+(?:(?:\r?\n|\\n)[-+]??[ \t]*+)+".join(lines))
