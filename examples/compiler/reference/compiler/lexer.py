"""Stage 1: from the text of a program to its tokens."""

import re
from collections.abc import Iterator

KEYWORDS = {"fn", "let", "if", "else", "while", "break", "continue", "return", "print", "read"}
TOKEN = re.compile(
    r"""(?P<blank>[ \t\r\n]+|//[^\n]*)
      | (?P<comment>/\*)
      | (?P<number>0x[0-9a-fA-F][0-9a-fA-F_]*|[0-9][0-9_]*)
      | (?P<name>[A-Za-z_][A-Za-z0-9_]*)
      | (?P<symbol>[<>=!]=|&&|\|\||[-(){},;=+*/%!<>])""",
    re.VERBOSE,
)
COMMENT_MARK = re.compile(r"/\*|\*/")


def comment_end(text: str, start: int) -> int | None:
    depth = 0
    for found in COMMENT_MARK.finditer(text, start):
        depth += 1 if found[0] == "/*" else -1
        if depth == 0:
            return found.end()
    return None


def tokens(text: str) -> Iterator[tuple[int, str]]:
    at = 0
    while found := TOKEN.match(text, at):
        end = comment_end(text, at) if found["comment"] else found.end()
        if end is None:
            break
        if found["number"]:
            yield at, f"number {int(found[0].replace('_', ''), 16 if 'x' in found[0] else 10)}"
        elif found["name"] or found["symbol"]:
            yield at, f"{'keyword' if found[0] in KEYWORDS else found.lastgroup} {found[0]}"
        at = end
    yield at, "end" if at == len(text) else "error"


def place(text: str, at: int) -> str:
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    return f"{line}:{column}"


def run(text: str) -> str:
    return "\n".join(f"{place(text, at)} {token}" for at, token in tokens(text))
