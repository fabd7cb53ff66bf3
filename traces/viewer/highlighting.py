"""Syntax colours, as a few classes that viewer.css gives a light and a dark value."""

from collections.abc import Sequence
from functools import cache
from html import escape
from typing import Any

Token = tuple[str, str]  # a class and its text
# Pygments' own look-up by file name imports every lexer that matches, and every plug-in.
_LANGUAGES = {
    "python": "py pyi python3",
    "javascript": "js mjs cjs",
    "jsx": "",
    "typescript": "ts mts cts",
    "tsx": "",
    "bash": "sh zsh shell",
    "c": "h",
    "cpp": "cc cxx hpp hh c++ cu",
    "csharp": "cs c#",
    "java": "",
    "kotlin": "kt kts",
    "scala": "",
    "groovy": "gradle",
    "go": "golang",
    "rust": "rs",
    "ruby": "rb gemfile rakefile",
    "php": "",
    "swift": "",
    "objective-c": "m mm",
    "dart": "",
    "elixir": "ex exs",
    "haskell": "hs",
    "lua": "",
    "perl": "pl",
    "r": "",
    "zig": "",
    "sql": "",
    "html": "htm vue svelte",
    "xml": "svg csproj",
    "css": "",
    "scss": "",
    "json": "jsonl jsonc ipynb",
    "yaml": "yml",
    "toml": "",
    "ini": "cfg",
    "docker": "dockerfile",
    "make": "makefile mk",
    "cmake": "",
    "terraform": "tf",
    "protobuf": "proto",
    "powershell": "ps1",
    "cobol": "cbl cob",
}
_BY_SUFFIX = {suffix: name for name, suffixes in _LANGUAGES.items() for suffix in (name, *suffixes.split())}
_CLASSES = {
    "Comment": "c",
    "Keyword": "k",
    "Operator.Word": "k",
    "Literal.String": "s",
    "Literal.Number": "n",
    "Name.Builtin": "n",
    "Name.Attribute": "n",
    "Name.Function": "f",
    "Name.Class": "f",
    "Name.Decorator": "f",
    "Name.Tag": "f",
}
# Lexers are slow on minified code, which colour would not help anyway.
LONGEST_LINE = 400


def language_of(name: str) -> str:
    """From a path, or from the word after a code fence. Empty when unknown."""
    return _BY_SUFFIX.get(name.replace("\\", "/").rpartition("/")[2].rpartition(".")[2].lower(), "")


def tokenise(lines: Sequence[str], language: str) -> list[list[Token]]:
    """The tokens of each line. The lines are read together, so that a string may span several."""
    plain = [[("", line)] for line in lines]
    if not language:
        return plain
    source = "\n".join(line if len(line) <= LONGEST_LINE else "" for line in lines)
    coloured: list[list[Token]] = [[]]
    for _, kind, text in _lexer(language).get_tokens_unprocessed(source + "\n"):
        for place, part in enumerate(text.split("\n")):
            if place:
                coloured.append([])
            tokens, name = coloured[-1], _class_of(kind)
            if tokens and tokens[-1][0] == name:
                tokens[-1] = (name, tokens[-1][1] + part)
            elif part:
                tokens.append((name, part))
    if len(coloured) <= len(lines):
        return plain
    # Evidence is shown as it was, even if a lexer drops or adds a character.
    return [
        tokens if "".join(text for _, text in tokens) == line else [("", line)]
        for tokens, line in zip(coloured, lines, strict=False)
    ]


def as_html(tokens: Sequence[Token], emphasis: tuple[int, int] | None = None) -> str:
    if emphasis is None:
        return "".join(f'<span class="{name}">{escape(text)}</span>' if name else escape(text) for name, text in tokens)
    before, inside, after = (as_html(_between(tokens, *span)) for span in ((0, emphasis[0]), emphasis, (emphasis[1],)))
    return f"{before}<mark>{inside}</mark>{after}" if inside else before + after


def _between(tokens: Sequence[Token], start: int, end: int | None = None) -> list[Token]:
    kept, position = [], 0
    for name, text in tokens:
        if part := text[max(0, start - position) : None if end is None else max(0, end - position)]:
            kept.append((name, part))
        position += len(text)
    return kept


@cache
def _lexer(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language, startinline=True)


@cache
def _class_of(kind: Any) -> str:
    name = ".".join(kind)
    return next((short for prefix, short in _CLASSES.items() if name.startswith(prefix)), "")
