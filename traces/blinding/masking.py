"""Covers what identifies an agent in free text. No line is added or lost, so a diff stays a diff."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from traces.blinding.names import EVERYDAY_WORDS, HARNESS_WORDS, UNMISTAKABLE, VARIANT_WORDS, WHOLE_WORDS, is_telling
from traces.folding import fold
from traces.formats.terminal import without_escapes

MASK = "[hidden]"

Span = tuple[int, int]

_VARIANT = "|".join(VARIANT_WORDS)
_TAIL = re.compile(
    r"(?:[-_.@]?[vkmr]?\d[a-z0-9]{0,12}+(?:(?<=v\d):\d)?| [vkmr]?\d(?:\.\d{1,3}){0,2}[a-z]?(?![a-z0-9])"
    r"| \(\d[\d.]{1,10}\)"
    rf"|[-_. ]?(?:{_VARIANT})(?![a-z])|\.(?:md|com|dev)(?![a-z])){{0,12}}"
)
_REST_OF_LINE = r"""(?:[^\r\n"\\]|\\(?![nr"\\]))*+"""
_QUOTED_LINE = r"""(?:[^\r\n"'`\\])*+"""
# Written for the folded text. Each starts with a literal, which is also its cue.
_PHRASES = (
    ("co-authored-by:", _QUOTED_LINE),
    ("assisted-by:", _QUOTED_LINE),
    ("made-with:", _QUOTED_LINE),
    ("generated-by:", _QUOTED_LINE),
    ("generated with [", r"[^\]\r\n]{1,40}\]\([^)\s]{1,200}\)"),
    ("noreply@", r"[\w.-]+"),
    ("[request interrupted by user", r"[ a-z]{0,20}\]"),
    ("the user doesn't want to ", r"(?:proceed with this tool use|take this action)" + _REST_OF_LINE),
    ("todos have been modified successfully", _REST_OF_LINE),
    ("file created successfully at:", ""),
    ("has been updated successfully", ""),
    ("here's the result of running `cat -n`", r"(?: on a snippet of(?: the edited file)?)?"),
    ("file has not been read yet", _REST_OF_LINE),
    ("string to replace not found in file", ""),
    ("success. updated the following files:", ""),
    ("shell cwd was reset to", ""),
    ("the following files were successfully edited:", ""),
    ("[command finished with exit code", r" -?\d+\]"),
    ("[the command completed with exit code", r" -?\d+\.?\]"),
    ("[python interpreter:", r"[^\]\r\n]{0,200}\]"),
    ("[current working directory:", r"[^\]\r\n]{0,200}\]"),
    ("your command ran successfully and did not produce any output", ""),
    ("*** ", r"(?:(?:begin|end) patch|(?:update|add|delete) file:)"),
    ("toolu_", r"\w{6,}"),
    ("chatcmpl-", r"[\w-]{6,}"),
    ("functions.", r"\w{1,64}:\d+"),
    ("mcp__", ""),
    ("launching skill:", ""),
    *((prefix, r"(?:\d\d_)?(?=[a-z]{0,40}\d)[a-z0-9]{20,}") for prefix in ("call_", "msg_", "req_", "ses_", "resp_")),
)
_PHRASE_PATTERNS = [(cue, re.compile(re.escape(cue) + rest)) for cue, rest in _PHRASES]
_INJECTED_TAGS = ("system-reminder", "system_reminder", "environment_details", "environment_context")
_SIGNATURE = re.compile(rf"(?:🤖 ?)?(?:Generated|Made) (?:with|by) \[?{re.escape(MASK)}|🤖 ?{re.escape(MASK)}")
_ADJACENT_MASKS = re.compile(rf"{re.escape(MASK)}(?:[-_./ ]?{re.escape(MASK)})+")
_BEFORE_BRANCH = re.compile(r"(?:branch|checkout|switch|origin|heads|push|merge)(?: -\w)?[ /:]['\"]?\Z")
_BEFORE_CLASS_NAME = re.compile(r"\b(?:class|new|import|type|struct|interface|extends|impl|enum|mut) \Z")
_LINE = re.compile(r"(?:(?<=\n)[-+ ]?+|(?<!\n))([^\r\n]+)")


def blind_text(text: str, *, names: Sequence[str] = ()) -> str:
    """`names` are further words to mask, in any letter case and with any separator between their parts."""
    text = without_escapes(text)  # one inside a name would hide it from the mask
    if not text:
        return text
    folded = fold(text)
    spans = [*_phrases(text, folded), *_everyday_words(text, folded), *_names(text, folded, tuple(names))]
    if not spans:
        return text
    parts: list[str] = []
    copied = 0
    for start, end in sorted(spans):
        for line in _LINE.finditer(text, max(start, copied), end):
            parts += text[copied : line.start(1)], MASK
            copied = line.end()
    # The number of masks in a row would tell a long name from a short one.
    return _SIGNATURE.sub(MASK, _ADJACENT_MASKS.sub(MASK, "".join(parts) + text[copied:]))


def _phrases(text: str, folded: str) -> Iterator[Span]:
    for cue, pattern in _PHRASE_PATTERNS:
        if cue in folded:
            yield from (match.span() for match in pattern.finditer(folded))
    for word in HARNESS_WORDS:
        if word in text:
            yield from (match.span() for match in re.finditer(rf"{word}(?<!\w{word})\b", text))
    for tag in _INJECTED_TAGS:
        end = 0
        while (start := text.find(f"<{tag}>", end)) >= 0 and (end := text.find(f"</{tag}>", start)) >= 0:
            yield start, end + len(f"</{tag}>")


def _everyday_words(text: str, folded: str) -> Iterator[Span]:
    for word in EVERYDAY_WORDS:
        for match in re.finditer(word + r"(?![a-z_])", folded) if word in folded else ():
            start, end = match.span()
            before, after = text[max(0, start - 16) : start], text[end : end + 2]
            if _is_dot_folder(before, after):
                yield start - 1, end
            elif after.startswith("/") and _BEFORE_BRANCH.search(before):
                yield start, end
            elif text[start:end].istitle() and word != "continue" and _is_in_sentence(before, after):
                yield start, _end_of_name(folded, end)


def _is_dot_folder(before: str, after: str) -> bool:
    return bool(re.search(r"(?:^|[\s/\\\"'`(])\.\Z", before) and re.match(r"[/\\\r\n\"'`]|\Z", after))


def _is_in_sentence(before: str, after: str) -> bool:
    if re.match(r"[(\[<{]|\.\w", after) or _BEFORE_CLASS_NAME.search(before):
        return False
    return after == "'s" or re.search(r"(?:[a-z][,.]? |\*\*|Support/|config/)\Z", before) is not None


def _names(text: str, folded: str, names: tuple[str, ...]) -> Iterator[Span]:
    for cue, pattern, is_whole_word in _name_patterns(names):
        if cue not in folded or (not cue and text.isascii()):
            continue
        for match in pattern.finditer(folded if cue else text):
            start, end = match.span()
            if is_whole_word and not (_is_word_edge(text, start) and _is_word_edge(text, end)):
                continue
            is_dot_folder = text[start - 1 : start] == "." and not text[max(0, start - 2) : start - 1].isalnum()
            yield start - is_dot_folder, _end_of_name(folded, end)


def _end_of_name(folded: str, position: int) -> int:
    tail = _TAIL.match(folded, position)
    return tail.end() if tail else position


def _is_word_edge(text: str, position: int) -> bool:
    pair = text[max(0, position - 1) : position + 1]
    if len(pair) < 2 or not (pair.isascii() and pair.isalnum()):
        return True
    is_hump = pair[1].isupper() and (pair[0].islower() or text[position + 1 : position + 2].islower())
    return is_hump or (pair[0].isalpha() and pair[1].isdigit()) or text[max(0, position - 2) : position - 1] == "\\"


@lru_cache(maxsize=64)
def _name_patterns(names: tuple[str, ...]) -> list[tuple[str, re.Pattern[str], bool]]:
    """For each name: a literal that the folded text must hold, its pattern, and whether it must be a whole word."""
    patterns = [(name, re.compile(name), False) for name in UNMISTAKABLE]
    spellings = [name.split() for name in WHOLE_WORDS]
    for name in {name.strip().lower() for name in names} - {*EVERYDAY_WORDS, *UNMISTAKABLE}:
        if is_telling(name):
            spellings.append([word for word in re.split(r"[-_.\s]+", name) if word])
    for words in spellings:
        source = "[-_. ]?".join(map(re.escape, words))
        if source.isascii():
            patterns.append((max(words, key=len), re.compile(source), True))
        else:  # folding would lose its letters, so it has no cue and is sought in the text itself
            patterns.append(("", re.compile(source, re.I), True))
    return patterns
