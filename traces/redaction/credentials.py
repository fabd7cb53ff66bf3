"""Passwords and tokens that only their surroundings give away: a name, a header, a URL or a command flag."""

import re
from collections.abc import Iterator

from traces.redaction.findings import MARKER_START, Finding, RemovalKind

_QUOTED = r"""(?P<quote>\\{0,3}["'])(?P<quoted>[^\r\n]{0,4096}?)(?<!\\)(?P=quote)"""
_BARE = r"""(?P<bare>(?:[^\s"'`\\]|\\(?![nrt"'\\])){1,4096}+)"""
_VALUE = re.compile(f"{_QUOTED}|[\"']?{_BARE}")

# One pattern for each stem, because a pattern that starts with a literal is searched for far faster.
_STEMS = ("pass(?:word|wd|phrase)?", "pwd", "secret", "token", "key(?:[_-](?:base|data))?", "auth", "credentials?")
_STAGE = r"(?:_?\d{1,2}|_(?:prod|production|dev|staging|test|live|old|new))?"
_SEPARATOR = r"""(?:\\{0,3}["']\]?)?(?:: ?(?:str|string)(?= ?=))?([ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:))[ \t]{0,40}+|>)"""
_ASSIGNMENTS = [re.compile(stem + _STAGE + _SEPARATOR) for stem in _STEMS]
_NAME_CHARACTERS = re.compile(r"[\w-]*", re.ASCII)
_PASSWORD_NAME = re.compile(rf"(?:password|passwd|passphrase|(?<![a-z])(?:db)?pass|[_-]pwd|secret){_STAGE}$")
_TOKEN_NAME = re.compile(
    r"(?:token|(?<![a-z])auth|credentials?|pwd|(?:api|access|secret|private|account|app|auth|client|encryption"
    rf"|licen[sc]e|master|role|service|signing|subscription)[_-]?key(?:[_-](?:base|data))?){_STAGE}$"
)
_PUBLIC_NAME = re.compile(r"public|publishable|(?:cache|primary|foreign|sort|partition|storage|idempotency)_key")

_PLACEHOLDER = re.compile(
    r"""^(?:[<\[{(/~]|\$[{(]|\$[a-z_][a-z_0-9:]*$|%[(s]|%\w+%$|\#\{|\.{1,2}/|\w+://|[\W_]*$|x+$)
    |\.\.\.|…|\*\*\*|xxxx|\$\{|\{\{|\{\w+\}|(?<![a-z])your|[_-]here$|example|placeholder|change[_-]?me|redacted|dummy
    |^(?:(?:my|the|new|old|test|fake)[_-]?)?(?:pass|password|passwd|pwd|secret|token|key)$""",
    re.I | re.X,
)
_NOT_A_VALUE = re.compile(
    r"str|string|bytes|int|number|bool|boolean|any|text|char|varchar|object|unknown|none|null|nil|undefined|true|false"
    r"|yes|no|on|off|required|optional|await|new|lambda|function|value|empty|hidden|missing|invalid|write|read|stdin",
    re.I,
)
_EXPRESSION = re.compile(r"[&*!@:]?[A-Za-z_$][\w$]*+(?:[(\[<]|(?:\??\.|::|->)[A-Za-z_]+(?:$|[\W_]))")
_IDENTIFIER = re.compile(r"[&*!]?[A-Za-z_-]+")
_CONSTANT = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,14}+\d{0,3}+[_.:/-]?)++")
_LINE_END = re.compile(r"[ \t]{0,40}(?:[\r\n#]|\\n|\Z)")

_URL_PASSWORD = re.compile(r"""://[^\s/:@"'\\]{0,128}+:([^\s/"'\\]{1,256})@(?=[\w\[$<{])""")
_HEADERS = (
    re.compile(r"bearer[ \t]{1,8}([\w.~+/-]{12,}+=*)(?![(\[])"),
    re.compile(r"""authorization[\\"'\]]{0,5} ?[:=,] ?[\\"']{0,4}(?:basic|bearer|token) ([\w.~+/-]{6,}+=*)"""),
)
_HEADER_VALUE = re.compile(r"(?:basic|bearer|token) (\S{6,})", re.I)
_COOKIE = re.compile(r"""cookie: ([\w.-]{1,64}=[^\r\n"'\\]{12,})""")
_FLAGS = (
    re.compile(r"--(?:[a-z]{1,12}-){0,2}(?:password|passwd|pass|passphrase|secret|token|api-?key|secret-key) (?!-)"),
    re.compile(r"mysql(?:dump|admin)? (?:[^\n|;&]{0,160}? )?(?-i:-p)(?![\s\d])"),
    re.compile(r"sshpass -p ?"),
    re.compile(r"docker login (?:[^\n|;&]{0,160}? )?-p "),
    re.compile(r"redis-cli (?:[^\n|;&]{0,160}? )?-a "),
    re.compile(r"""curl (?:[^\n|;&]{0,200}? )?(?:-u ?|--user[ =])["']?[^\s:"']{1,80}:"""),
    re.compile(r"login [^\s]{1,80}\s{1,12}password (?=\S{4,200}[ \t]{0,8}(?:[\r\n]|\Z))"),
)


def find_credentials(text: str, folded: str) -> Iterator[Finding]:
    yield from _find_assignments(text, folded)
    for match in _URL_PASSWORD.finditer(text):
        if not _is_placeholder(match[1]):
            yield _finding(match.span(1), RemovalKind.PASSWORD, "in a URL")
    for pattern in _HEADERS:
        for match in pattern.finditer(folded):
            value = text[slice(*match.span(1))]
            if not (_is_placeholder(value) or _is_name(value)):
                yield _finding(match.span(1), RemovalKind.TOKEN, "in an Authorization header")
    for match in _COOKIE.finditer(folded):
        if not _PLACEHOLDER.search(match[1]) and MARKER_START not in text[slice(*match.span(1))]:
            yield _finding(match.span(1), RemovalKind.TOKEN, "in a Cookie header")
    for pattern in _FLAGS:
        position = 0
        while (flag := pattern.search(text, position)) is not None:
            position = flag.end()
            if argument := _VALUE.match(text, position):
                position = argument.end()
                group = "quoted" if argument["quote"] else "bare"
                is_prose = group == "bare" and flag[0].startswith("--") and _is_prose(text, argument)
                if not (is_prose or _is_placeholder(argument[group])):
                    yield _finding(argument.span(group), RemovalKind.PASSWORD, "in a command")


def find_named_value(name: str, value: str) -> Iterator[Finding]:
    """For structured data, where a key or the preceding flag is the only context that a value has."""
    if name.lower().endswith("authorization") and (header := _HEADER_VALUE.fullmatch(value)):
        if not _is_placeholder(header[1]):
            yield _finding(header.span(1), RemovalKind.TOKEN, "in an Authorization header")
    elif "\n" not in value and (kind := _kind_of(name[-64:])) and _is_secret(kind, value):
        yield _finding((0, len(value)), kind, "in a tool's arguments")


def _find_assignments(text: str, folded: str) -> Iterator[Finding]:
    for pattern in _ASSIGNMENTS:
        position = 0
        while (match := pattern.search(folded, position)) is not None:
            position = match.end()
            name, before = _name_ending_at(text, match)
            if (kind := _kind_of(name)) is None:
                continue
            if span := _assigned_secret(text, position, kind, name, before, separator=match[1]):
                position = span[1]
                yield _finding(span, kind, f"after {name}" if _IDENTIFIER.fullmatch(name) else "in a setting")


def _name_ending_at(text: str, stem: re.Match[str]) -> tuple[str, str]:
    """The whole name around a stem such as "key", and the character before it."""
    backwards = text[max(0, stem.start() - 64) : stem.start()][::-1]
    length = _run_length(backwards)
    rest = text[stem.start() : stem.start(1)]
    name, before = backwards[:length][::-1] + rest[: _run_length(rest)], backwards[length : length + 1]
    return (name[1:], "\n") if before == "\\" and name[0] in "nt" else (name, before)


def _run_length(text: str) -> int:
    match = _NAME_CHARACTERS.match(text)
    return match.end() if match else 0


def _kind_of(name: str) -> RemovalKind | None:
    lower = name.lower()
    if _PASSWORD_NAME.search(lower):
        return None if name == "PASS" else RemovalKind.PASSWORD  # test runners print "PASS: name"
    if (_TOKEN_NAME.search(lower) or name.endswith("_KEY")) and not _PUBLIC_NAME.search(lower):
        return RemovalKind.TOKEN
    return None


def _assigned_secret(
    text: str, position: int, kind: RemovalKind, name: str, before: str, *, separator: str
) -> tuple[int, int] | None:
    match = _VALUE.match(text, position)
    if match is None:
        return None
    if match["quote"]:
        return match.span("quoted") if separator != ">" and _is_secret(kind, match["quoted"]) else None
    value, start = match["bare"], match.start("bare")
    if separator == ">":
        value, closing, _ = value.partition(f"</{name}>")
        return (start, start + len(value)) if closing and _is_secret(kind, value) else None
    if before in ("?", "&", ";"):  # a query or a connection string
        value = re.split("[&;]", value, maxsplit=1)[0]
    value = value.rstrip(",;)}]")
    end = start + len(value)
    if _EXPRESSION.match(value) or _CONSTANT.fullmatch(value) or not _is_secret(kind, value):
        return None
    if _IDENTIFIER.fullmatch(value) and kind is RemovalKind.PASSWORD:
        # A bare word is a variable in code, and a value in an env file, a flag, a query or YAML.
        is_setting = separator == "=" and (name.isupper() or name.startswith("-") or before in ("?", "&", ";"))
        is_yaml = separator == ": " and value.isalpha() and value.islower() and _LINE_END.match(text, end)
        if not (is_setting or is_yaml or (value.isalpha() and _looks_random(value))):
            return None
    return start, end


def _is_secret(kind: RemovalKind, value: str) -> bool:
    if _is_placeholder(value):
        return False
    if kind is RemovalKind.PASSWORD:
        is_label = " " in value and (value[0] == " " or re.search("pass|secret", value, re.I))
        return len(value) >= 4 and not is_label
    return len(value) >= 8 and " " not in value and not _CONSTANT.fullmatch(value) and _looks_random(value)


def _is_placeholder(value: str) -> bool:
    return MARKER_START in value or bool(_PLACEHOLDER.search(value) or _NOT_A_VALUE.fullmatch(value))


def _looks_random(value: str) -> bool:
    if any(map(str.isdigit, value)):
        return not (value.isdigit() and len(value) < 16)
    return len(value) >= 20 and not _is_name(value)


def _is_name(value: str) -> bool:
    has_digit = any(map(str.isdigit, value))
    return bool(_CONSTANT.fullmatch(value) or (not has_digit and _WORDS.fullmatch(value)))


def _is_prose(text: str, argument: re.Match[str]) -> bool:
    """As in "the --password flag", or "--token TOKEN" in a usage message."""
    value = argument["bare"].rstrip(".,:;)]")
    if value.isalpha() and value.islower() and len(value) < 20:
        return not (len(value) > 6 and (_LINE_END.match(text, argument.end()) or text.startswith(" -", argument.end())))
    return len(value) < 4 or (value.isupper() and bool(_IDENTIFIER.fullmatch(value)))


def _finding(span: tuple[int, int], kind: RemovalKind, place: str) -> Finding:
    return Finding(*span, kind, f"{span[1] - span[0]} characters {place}")
