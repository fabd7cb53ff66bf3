"""Stage 2. A prompt may describe the fault, name the interface and show what to expect. It may not give the answer."""

import re
from itertools import product

from harness.curation.changes import Change, FileChange, text_of
from harness.curation.paths import Kind
from harness.curation.stages import Cause, Rejection
from traces.redaction import RemovalKind, redact_text

_TEMPLATE = re.compile(
    r"(please )?(continue|go on|go ahead|proceed|resume|retry|try again|do it|fix it|fix this|ok(ay)?|yes|"
    r"todo|test|wip)( please| from where you left off)?\W*|\W*|"
    r"/[\w:-]+|\{\{?\s*\w+\s*\}\}?|\$\{?\w+\}?|<[\w -]+>|\[[\w -]+\]|"
    r"(<command-(name|message)>|\[request interrupted by user|this session is being continued from a previous).*",
    re.I | re.S,
)
_FORM_LINE = re.compile(
    r"[#* ]+(describe|description|summary|steps|to reproduce|expected|actual|environment|version|additional)"
    r"[\w *:]{0,20}|[-*] \[[ x]\].*|_No response_|A clear and concise description.*",
    re.I,
)
_HASH = re.compile(r"(?<![0-9A-Za-z])[0-9a-f]{7,64}(?![0-9A-Za-z])")
_CHANGE = (
    r"(?:\S*/(?:pull|merge_requests|commit)/\w+|(?:PR|MR|pull request) ?[#!]?\d+|commit [0-9a-f]{7,}|diff D\d{4,})"
)
_POINTER = re.compile(
    r"\b(?:(?:re-?)?apply|cherry[- ]?pick|(?:back-?)?port|copy|replicate|redo|(?:exactly|same) as|"
    rf"(?:fix|solution|patch|answer) (?:is )?(?:in|at|from))\b(?: \w+){{0,5}}?:? {_CHANGE}",
    re.I,
)
_OWN_REQUEST = re.compile(r"Merge pull request #(\d+)|\(#(\d+)\)$|/pull/(\d+)")
_NAMED_REQUEST = re.compile(r"(?:/pull/|/merge_requests/|\b(?:PR|pull request) ?#?)(\d+)", re.I)
_TOKEN = re.compile(r"\w+|[^\w\s]")
_STRING = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*')""")
# Names, signatures and messages are part of a requirement: hidden tests cannot pass unless the prompt gives them.
_NOT_LOGIC = re.compile(
    r"#|//|/\*|\*|@|(async )?def |class |import |from \S+ import |raise |throw |\w+(: [^=]+)?( ?= ?\S+)?,$|"
    r"(export )?(default )?(async )?function\b|(module\.)?exports\b|export \{|__all__|__version__"
)
_WRAPPING = re.compile(r"^(?:return |(?:el|else )?if |while |yield |(?:const |let |var )?[\w.]+ = )|[\s:;{,]+$")
_OPERATION = re.compile(r"[-+*/%<>=!&|^(\[.]|\b(?:and|or|not|in|is)\b")
# A shorter line, such as `return a + b`, can turn up in a plain description of what is wanted.
UNMISTAKABLE_TOKENS = 9
SMALL_FIX_LINES = 4


def check_prompt(prompt: str, change: Change) -> None:
    prompt = prompt.strip()
    filled_in = [line for line in re.sub(r"<!--.{0,2000}?-->", "", prompt, flags=re.S).splitlines() if line.strip()]
    is_blank_form = all(_FORM_LINE.fullmatch(line.strip()) for line in filled_in)
    if _TEMPLATE.fullmatch(prompt) or is_blank_form:
        raise Rejection(Cause.TEMPLATE, "The prompt is a template message that asks for nothing in particular.")
    _refuse_secrets(prompt)
    if pointer := _pointer(prompt, change):
        raise Rejection(Cause.LEAK, f"The prompt leaks the answer: it points to the solution ({pointer[:200]}).")
    code = change.of_kind(Kind.CODE)
    added = [line for file in code for line in file.added_lines if any(map(str.isalnum, line))]
    removed = [line for file in code for line in file.removed_lines]
    marked = {line.strip()[1:].strip() for line in prompt.splitlines() if line.strip().startswith("+")}
    if added and 2 * sum(line in marked for line in added) >= len(added):
        raise Rejection(Cause.LEAK, "The prompt leaks the answer: it holds the diff of the fix.")
    if edit := _dictated_edit(prompt, added, removed):
        raise Rejection(Cause.LEAK, f"The prompt leaks the answer: it dictates the edit ({edit[:200]}).")
    logic = [line for file in code for line in _new_logic(file)]
    given = _given_away(prompt, logic, removed)
    if given and (2 * len(given) >= len(logic) or len(given) >= 5):
        share = f"{len(given)} of the {len(logic)} lines" if len(logic) > 1 else "the line"
        raise Rejection(Cause.LEAK, f"The prompt leaks the answer: it quotes {share} of the fix ({given[0][:200]}).")


def _refuse_secrets(prompt: str) -> None:
    # Passwords are left out: in a bug report they are nearly always part of an example.
    redacted = redact_text(prompt).text
    for kind in (RemovalKind.TOKEN, RemovalKind.PRIVATE_KEY):
        if kind.marker in redacted:
            raise Rejection(Cause.SECRET, f"The prompt holds a secret (a {kind.replace('-', ' ')}).")


def _pointer(prompt: str, change: Change) -> str | None:
    for name in _HASH.findall(prompt.lower()):
        if any(commit.startswith(name) for commit in (change.commit, *change.commits)):
            return f"commit {name}"
    own = {"".join(numbers) for numbers in _OWN_REQUEST.findall(change.message.strip().partition("\n")[0])}
    if named := own.intersection(_NAMED_REQUEST.findall(prompt)):
        return f"pull request {min(named)}"
    found = _POINTER.search(prompt)
    return found[0] if found else None


def _spaced(text: str) -> str:
    """The tokens, so that spacing and the kind of quote make no difference."""
    return f" {' '.join(_TOKEN.findall(text.replace(chr(39), chr(34))))} "


def _without_comment(line: str) -> str:
    return re.split(r"\s(?:#|//)\s", line)[0] if not _STRING.search(line) or "  # " in line else line


def _new_logic(file: FileChange) -> list[str]:
    """The added lines that compute something, and that the old file did not have in any layout."""
    old = _spaced(text_of(file.old))
    lines = dict.fromkeys(_without_comment(line).rstrip(" ;") for line in file.added_lines if len(line) < 1000)
    return [
        line
        for line in lines
        if not _NOT_LOGIC.match(line)
        and not file.is_in_docstring(line)
        and _OPERATION.search(_STRING.sub("", line))
        and len(_TOKEN.findall(line)) >= 3
        and _spaced(line) not in old
    ]


def _given_away(prompt: str, logic: list[str], removed: list[str]) -> list[str]:
    whole = _spaced(prompt)
    spans = [*re.findall(r"`([^`\n]+)`", prompt), *(line.lstrip("+> \t") for line in prompt.splitlines())]
    set_as_code = {_spaced(span.rstrip(" ;:{")) for span in spans}
    dictates = re.search(r"\b(replace|the (fix|solution|answer) is|(the|this) (line|body)|line \d+)\b", prompt, re.I)
    compares = any(_spaced(line.rstrip(" ;:{")) in whole for line in removed if len(line) > 8)
    old = "".join(map(_spaced, removed))

    def is_given(line: str) -> bool:
        full, core = _spaced(line.rstrip(" :{")), _spaced(_WRAPPING.sub("", line))
        size = len(_TOKEN.findall(_STRING.sub("s", _WRAPPING.sub("", line))))
        if core in whole and core not in old and (size >= UNMISTAKABLE_TOKENS or (size >= 5 and core in set_as_code)):
            return True
        return full in set_as_code or (full in whole and bool(dictates or compares))

    return [line for line in logic if is_given(line)]


def _dictated_edit(prompt: str, added: list[str], removed: list[str]) -> str | None:
    """For a small fix, words such as "change < to <=" that turn an old line into a new one."""
    if len(added) > SMALL_FIX_LINES or len(removed) > SMALL_FIX_LINES:
        return None
    whole = _spaced(prompt.replace("`", ""))
    for old, new in product(*([_spaced(line[:1000]).split() for line in lines] for lines in (removed, added))):
        start = _shared_start(old, new)
        end = _shared_start(old[start:][::-1], new[start:][::-1])
        for left, right, link in product(range(start + 1)[-8:], range(end + 1)[-8:], ("to", "with")):
            before, after = (" ".join(tokens[left : len(tokens) - right]) for tokens in (old, new))
            is_code = before and after and _OPERATION.search(_STRING.sub("", before + after))
            if is_code and f" {before} {link} {after} " in whole:
                return f"{before} {link} {after}"
    return None


def _shared_start(old: list[str], new: list[str]) -> int:
    differing = (place for place, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))
