"""Which programs a shell command runs. A rough reading is enough, and it must survive broken syntax."""

import re

LONGEST_COMMAND = 20_000
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-?[ \t]*\\?['\"]?([A-Za-z_]\w{0,40})")
_QUOTED_OR_COMMENT = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*""", re.DOTALL)
_LIST = re.compile(r"&&|\|\||[;\n()`]|(?<![<>|])&(?!>)")
_FUNCTION_CALL = re.compile(r"(?<!\w)\w+\(")  # code in another language, sent to the shell by mistake
_ONLY_LOOKS = re.compile(r"\s(--(help|version|dry-run)\b)|\bmake -n\b")
_SIGNATURE = re.compile(r"(?<![^\s/])([\w.+-]{1,60}): ")
_PROGRAM = re.compile(r"\[\[?|\w[\w.+-]*")
_VERSION = re.compile(r"(?<=[a-z])[\d.]+$|\.exe$")
_SKIPPED_WORD = re.compile(r"\w+=.*|-.*|\d+[smh]?|\d?[<>].*")  # a variable, or a wrapper's own option
_WRAPPERS = frozenset(
    [
        "sudo",
        "env",
        "time",
        "timeout",
        "nohup",
        "nice",
        "exec",
        "xargs",
        "npx",
        "bunx",
        "uvx",
        "if",
        "then",
        "else",
        "elif",
        "do",
        "while",
        "until",
        "!",
        "{",
    ]
)
_RUNNERS = {"uv": "run", "poetry": "run", "pipenv": "run", "bundle": "exec", "pnpm": "exec", "python": "-m", "py": "-m"}
_KEYWORDS = frozenset(["for", "case", "esac", "fi", "done", "in", "function"])
# These prepare or decorate the command that matters.
_INCIDENTAL = frozenset(
    [
        "cd",
        "pushd",
        "popd",
        "export",
        "source",
        "set",
        "echo",
        "printf",
        "pwd",
        "sleep",
        "true",
        "mkdir",
        "rm",
        "chmod",
        "cat",
        "ls",
    ]
)


def pipelines(command: str) -> list[list[str]]:
    """The programs of each pipeline, in order. `python3 -m pytest` is "pytest", and `git diff` keeps both words."""
    bare = _QUOTED_OR_COMMENT.sub(_unquoted, _without_here_documents(command)[:LONGEST_COMMAND])
    bare = _FUNCTION_CALL.sub("%", bare)
    found = ([name for part in pipeline.split("|") if (name := _program(part))] for pipeline in _LIST.split(bare))
    return [pipeline for pipeline in found if pipeline]


def programs(command: str) -> set[str]:
    return {name.partition(" ")[0] for pipeline in pipelines(command) for name in pipeline}


def only_looks(command: str) -> bool:
    """Such as `--help`, which runs the program without trying the work again."""
    return bool(_ONLY_LOOKS.search(command[:LONGEST_COMMAND]))


def failed_programs(command: str, output: str) -> set[str]:
    """The programs that may have failed: those that sign an error message, or else those that do the work."""
    heads = {pipeline[0].partition(" ")[0] for pipeline in pipelines(command)}
    blamed = programs(command) & {_VERSION.sub("", name.lower()) for name in _SIGNATURE.findall(output)}
    return blamed - {"cd"} or heads - _INCIDENTAL or heads


def _without_here_documents(command: str) -> str:
    kept, closing = [], None
    for line in command.split("\n"):
        if closing is None:
            kept.append(line)
            closing = (opened := _HERE_DOCUMENT.search(line)) and opened[1]
        elif line.strip() == closing:
            closing = None
    return "\n".join(kept)


def _unquoted(match: re.Match[str]) -> str:
    return " " if match[0][0] == "#" or match[0] == "\\\n" else re.sub(r"[^\w./+-]", "%", match[0].strip("'\""))


def _program(part: str) -> str:
    words = part.split()
    place = 0
    while place < len(words):
        name = _VERSION.sub("", words[place].rpartition("/")[2].lower())
        following = words[place + 1] if place + 1 < len(words) else ""
        if _RUNNERS.get(name) == following:
            place += 2
        elif name in _WRAPPERS or _SKIPPED_WORD.fullmatch(words[place]):
            place += 1
        elif name in _KEYWORDS or not _PROGRAM.fullmatch(name):
            return ""
        else:
            return f"git {following}" if name == "git" else name
    return ""
