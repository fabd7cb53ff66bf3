"""Output, source code and diffs as one kind of thing: a list of lines, which can be folded, paged and drawn."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import groupby, pairwise

from django.utils.safestring import SafeString, mark_safe

from traces.viewer.highlighting import Token, as_html, language_of, tokenise
from traces.viewer.text import pieces, shared_start

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_NUMBERED = re.compile(r" *(\d{1,7})(?:\t|→| ?\| ?|: ?|$)")
_GIT_HEADER = re.compile(r'diff --git "?a/.* "?b/(.*?)"?$')
_NOISE = ("index ", "similarity index", "new file mode", "deleted file mode", "rename to ")
_SIGNS = {"+": "added", "-": "removed", " ": "", "": ""}


@dataclass(slots=True)
class Line:
    text: str
    kind: str = ""  # "added", "removed", "hunk", "file" or "note"; empty for an ordinary line
    number: int | None = None
    language: str = ""


@dataclass
class FileChange:
    path: str = ""
    state: str = ""  # "new", "deleted" or "renamed from ..."
    lines: list[Line] = field(default_factory=list)
    added: int = 0
    removed: int = 0


def plain_lines(text: str, language: str = "") -> list[Line]:
    lines = text.rstrip().lstrip("\n").split("\n") if text.strip() else []
    return [Line(piece, language=language) for line in lines for piece in pieces(line)]


def source_lines(text: str, path: str) -> list[Line]:
    """A file as it was read. Each harness numbers lines in its own way, so the numbers move to the margin."""
    lines = plain_lines(text, language_of(path))
    found = [(line, match) for line in lines if (match := _NUMBERED.match(line.text))]
    numbers = [int(match[1]) for _, match in found]
    in_order = sum(after == before + 1 for before, after in pairwise(numbers))
    if in_order >= max(1, len(lines) // 2):
        for (line, match), number in zip(found, numbers, strict=True):
            line.text, line.number = line.text[match.end() :], number
    return lines


def file_changes(diff: str) -> list[FileChange]:
    """Reads any unified diff, and keeps what it does not understand as a note: a cut-off diff is still evidence."""
    files = [FileChange()]
    rows = diff.removesuffix("\n").split("\n") if diff.strip() else []
    number = old_left = new_left = 0
    language, has_hunk = "", False
    for place, row in enumerate(rows):
        file, in_hunk = files[-1], old_left > 0 or new_left > 0
        if row.startswith("diff --git "):
            header = _GIT_HEADER.match(row[:2000])
            files.append(FileChange(header[1] if header else row[11:2000]))
            old_left, new_left, has_hunk = 0, 0, False
        elif not in_hunk and row.startswith("--- ") and "".join(rows[place + 1 : place + 2]).startswith("+++ "):
            if has_hunk or not file.path:
                files.append(file := FileChange())
            _name(file, row[4:2000], rows[place + 1][4:2000])
            has_hunk = False
        elif not in_hunk and not has_hunk and file.path and row.startswith(("+++ ", *_NOISE)):
            file.state = {"new": "new", "del": "deleted"}.get(row[:3], file.state)
        elif not has_hunk and row.startswith("rename from "):
            file.state = f"renamed from {row[12:2000]}"
        elif hunk := _HUNK.match(row):
            number, old_left, new_left = int(hunk[3]), int(hunk[2] or 1), int(hunk[4] or 1)
            language, has_hunk = language_of(file.path), True
            file.lines.append(Line(row[:300], "hunk"))
        elif has_hunk and row[:1] in _SIGNS:
            kind = _SIGNS[row[:1]]
            shown = None if kind == "removed" else number
            file.lines += [Line(piece, kind, shown, language) for piece in pieces(row[1:])]
            file.added, file.removed = file.added + (kind == "added"), file.removed + (kind == "removed")
            old_left, new_left = old_left - (kind != "added"), new_left - (kind != "removed")
            number += kind != "removed"
        else:
            file.lines += [Line(piece, "note") for piece in pieces(row)]
    return [file for file in files if file.path or file.lines]


def edit_lines(files: Sequence[FileChange]) -> list[Line]:
    """The diff of one step, whose header already names the file if there is only one."""
    lines = []
    for file in files:
        if len(files) > 1:
            lines.append(Line(f"{file.path} ({file.state})" if file.state else file.path, "file"))
        hunks = [line.text for line in file.lines if line.kind == "hunk"]
        # An edit that states no position is stored as if it began the file, and those numbers would mislead.
        is_placed = file.state or any(not re.match(r"@@ -[01]\b", hunk) for hunk in hunks)
        for place, line in enumerate(file.lines):
            if line.kind != "hunk":
                lines.append(line if is_placed else Line(line.text, line.kind, None, line.language))
            elif place:
                lines.append(Line("⋯", "hunk"))
    return lines


def draw(lines: Sequence[Line]) -> SafeString:
    if not any(line.kind or line.number for line in lines):
        tokens = tokenise([line.text for line in lines], lines[0].language if lines else "")
        return mark_safe('<div class="tv-lines">' + "\n".join(map(as_html, tokens)) + "</div>")
    rows: list[str] = []
    for is_code, group in groupby(lines, lambda line: line.kind in ("", "added", "removed")):
        if is_code:
            rows += _code_rows(list(group))
        else:
            rows += [f'<div class="{line.kind}">{escape(line.text)}</div>' for line in group]
    numbered = " numbered" if any(line.number for line in lines) else ""
    return mark_safe(f'<div class="tv-rows{numbered}">{"".join(rows)}</div>')


def _name(file: FileChange, old: str, new: str) -> None:
    old, new = (re.sub(r'^"?[ab]/|"$', "", label.partition("\t")[0]) for label in (old, new))
    file.path = old if new == "/dev/null" else new
    if "/dev/null" in (old, new):
        file.state = "new" if old == "/dev/null" else "deleted"
    elif old != new:
        file.state = f"renamed from {old}"


def _code_rows(lines: list[Line]) -> Iterator[str]:
    tokens: dict[int, list[Token]] = {}
    # The old and the new version are each valid code, where their mixture is not.
    for left_out in ("added", "removed") if any(line.kind == "removed" for line in lines) else ("removed",):
        places = [place for place, line in enumerate(lines) if line.kind != left_out]
        tokens |= zip(places, tokenise([lines[place].text for place in places], lines[0].language), strict=True)
    emphasis = _changed_words(lines)
    for place, line in enumerate(lines):
        tag = {"added": "ins", "removed": "del"}.get(line.kind, "div")
        number = f' data-line="{line.number}"' if line.number else ""
        yield f"<{tag}{number}>{as_html(tokens[place], emphasis.get(place))}</{tag}>"


def _changed_words(lines: list[Line]) -> dict[int, tuple[int, int]]:
    """Where some lines were replaced by as many, the part of each that differs from its counterpart."""
    runs = [(kind, list(places)) for kind, places in groupby(range(len(lines)), lambda place: lines[place].kind)]
    spans: dict[int, tuple[int, int]] = {}
    for (kind, removed), (next_kind, added) in pairwise(runs):
        if (kind, next_kind) != ("removed", "added") or len(removed) != len(added):
            continue
        for pair in zip(removed, added, strict=True):
            old, new = (re.findall(r"\w+|.", lines[place].text) for place in pair)
            lead = shared_start([old, new])
            trail = shared_start([old[len(lead) :][::-1], new[len(lead) :][::-1]])
            start, end = len("".join(lead)), len("".join(trail))
            if 3 * len("".join([*lead, *trail]).strip()) >= len(lines[pair[1]].text.strip()):
                spans |= {place: (start, len(lines[place].text) - end) for place in pair}
    return spans
