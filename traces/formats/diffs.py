"""Unified diffs from the many ways in which agents state an edit."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

HUNK_HEADER = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
PATCH_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
MOST_LINE_PAIRS = 250_000  # matching is quadratic; past this, the changed middle is shown as replaced whole


def file_diff(path: str, hunks: Iterable[str], *, created: bool = False, deleted: bool = False, to: str = "") -> str:
    body = "".join(hunks)
    if not body and not (created or deleted or to):
        return ""
    old = "/dev/null" if created else _label("a", path)
    new = "/dev/null" if deleted else _label("b", to or path)
    return f"--- {old}\n+++ {new}\n{body}"


def hunk(lines: list[str], old_start: int = 1, new_start: int = 1) -> str:
    """`lines` carry their marks. The counts are taken from them, since files often state wrong ones."""
    lines = [line if line.startswith((" ", "+", "-")) else f" {line}" for line in lines if not line.startswith("\\ ")]
    if not lines:
        return ""
    old = sum(not line.startswith("+") for line in lines)
    new = sum(not line.startswith("-") for line in lines)
    old_start, new_start = (start if size or start > 1 else 0 for start, size in ((old_start, old), (new_start, new)))
    return f"@@ -{old_start},{old} +{new_start},{new} @@\n" + "\n".join(lines) + "\n"


def replacement(old: str, new: str, start: int = 1) -> str:
    """One hunk that keeps every unchanged line as context."""
    before, after = split_lines(old), split_lines(new)
    shared = min(len(before), len(after))
    lead = next((index for index in range(shared) if before[index] != after[index]), shared)
    trail = next((index for index in range(shared - lead) if before[-1 - index] != after[-1 - index]), shared - lead)
    removed, added = before[lead : len(before) - trail], after[lead : len(after) - trail]
    if not removed and not added:
        return ""
    blocks = [(len(removed), len(added), 0)]
    if 1 < len(removed) * len(added) <= MOST_LINE_PAIRS:
        blocks = [(a, b, size) for a, b, size in SequenceMatcher(None, removed, added).get_matching_blocks()]
    lines = [f" {line}" for line in before[:lead]]
    old_at = new_at = 0
    for old_match, new_match, size in blocks:
        lines += [f"-{line}" for line in removed[old_at:old_match]]
        lines += [f"+{line}" for line in added[new_at:new_match]]
        lines += [f" {line}" for line in removed[old_match : old_match + size]]
        old_at, new_at = old_match + size, new_match + size
    lines += [f" {line}" for line in before[len(before) - trail :]]
    return hunk(lines, start, start)


def written(path: str, content: str) -> str:
    return file_diff(path, [replacement("", content)], created=True)


def hunks_in(diff: str) -> list[str]:
    """The hunks of one file's diff, whatever its headers. Hunks without line numbers are numbered from 1."""
    sections: list[tuple[re.Match[str] | None, list[str]]] = []
    for line in split_lines(diff):
        if line.startswith("@@"):
            sections.append((HUNK_HEADER.match(line), []))
        elif sections:
            sections[-1][1].append(line)
    return [hunk(lines, int(start[1]), int(start[2])) if start else hunk(lines) for start, lines in sections]


def from_patch(patch: str) -> tuple[list[str], str]:
    """The paths and the diff of a `*** Begin Patch` envelope."""
    pieces = PATCH_FILE.split(patch.partition("\n*** End Patch")[0])
    paths, diff = [], []
    for verb, path, body in zip(pieces[1::3], map(str.strip, pieces[2::3]), pieces[3::3], strict=True):
        lines = split_lines(body)
        to = next((line.removeprefix("*** Move to: ") for line in lines if line.startswith("*** Move to: ")), "")
        hunks = hunks_in("\n".join(["@@", *(line for line in lines if not line.startswith("*** "))]))
        paths += [path, to] if to else [path]
        diff.append(file_diff(path, hunks, created=verb == "Add", deleted=verb == "Delete", to=to))
    return paths, "".join(diff)


def search_and_replace(blocks: str) -> list[str]:
    """The hunks of SEARCH/REPLACE blocks, as Cline and Roo Code write them."""
    hunks = []
    sides: list[list[str]] = []
    start = 1
    for line in split_lines(blocks):
        if re.fullmatch(r"[<-]{3,9} SEARCH>?\s*", line):
            sides, start = [[]], 1
        elif len(sides) == 1 and re.fullmatch(r"={3,9}\s*", line):
            sides.append([])
        elif len(sides) == 2 and re.fullmatch(r"[>+]{3,9} REPLACE\s*", line):
            hunks.append(replacement("".join(sides[0]), "".join(sides[1]), start))
            sides = []
        elif sides == [[]] and (marker := re.fullmatch(r":start_line: ?(\d{1,9})|:end_line:.*|-{7}", line)):
            start = int(marker[1] or start)
        elif sides:
            sides[-1].append(f"{line}\n")
    return hunks


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, leaves form feeds and Unicode separators inside their line."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _label(side: str, path: str) -> str:
    path = re.sub(r"[\r\n\t]", " ", path) or "file"
    return path if path.startswith("/") else f"{side}/{path}"
