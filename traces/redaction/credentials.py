"""Passwords and tokens that only their surroundings give away: a name, a header, a URL or a command flag."""

import re
from collections.abc import Iterator

from traces.redaction.bare_values import is_dotted_secret, is_plain_word, starts_at_margin
from traces.redaction.findings import MARKER_START, Finding, RemovalKind

_QUOTED = r"""(?P<quote>\\{0,3}["'])(?P<quoted>[^\r\n]{0,4096}?)(?<!\\)(?P=quote)"""
# A bare value ends where the next parameter of a query or a connection string starts.
_BARE = r"""(?P<bare>(?:[^\s"'`\\&;，。；]|[&;](?![\w-]{1,40}+=)|\\(?![nrt"'\\])){1,4096}+)"""
_VALUE = re.compile(f"{_QUOTED}|[\"']?{_BARE}")

# One pattern for each stem, because a pattern that starts with a literal is searched for far faster.
_STEMS = ("pass(?:word|wd|phrase)?", "pwd", "secret", "token", "key(?:[_-](?:base|data))?", "auth", "credentials?")
_STAGE = r"(?:_?\d{1,2}|_(?:prod|production|dev|staging|test|live|old|new))?"
_SEPARATOR = r"""(?:\\{0,3}["']\]?)?(?:: ?(?:str|string)(?= ?=))?([ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:))[ \t]{0,40}+|>)"""
_ASSIGNMENTS = [(re.split(r"\W", stem)[0], re.compile(stem + _STAGE + _SEPARATOR)) for stem in _STEMS]
_NAME_CHARACTERS = re.compile(r"[\w-]*", re.ASCII)
_PASSWORD_NAME = re.compile(rf"(?:password|passwd|passphrase|(?<![a-z])(?:db)?pass|[_-]pwd|secret){_STAGE}$")
_TOKEN_NAME = re.compile(
    r"(?:token|(?<![a-z])auth|credentials?|pwd|(?:api|access|secret|private|account|app|auth|client|encryption"
    rf"|licen[sc]e|master|role|service|signing|subscription)[_-]?key(?:[_-](?:base|data))?){_STAGE}$"
)
_PUBLIC_NAME = re.compile(r"public|publishable|(?:cache|primary|foreign|sort|partition|storage|idempotency)_key")

_PLACEHOLDER = re.compile(
    r"""^(?:<[^>]*>|\[[^\]]*\]|\{[^}]*\}|[<\[{(][a-z_ ."'-]*$|\$[{(]|\$[a-z_][a-z_0-9:]*$|%[(s]|%\w+%$|\#\{|[\W_]*$|x+$)
    |^(?:[~.]{0,2}/(?-i:[a-z._][\w.-]{0,40}(?:/|$))|\w+://)
    |\.\.\.|…|\*\*\*|xxxx|\$\{|\{\{|\{\w+\}|(?<![a-z])your|[_-]here$|placeholder|change[_-]?me|redacted|^dummy|^example
    |^(?:(?:my|the|new|old|test|fake)[_-]?)?(?:pass|password|passwd|pwd|token|key)$""",
    re.I | re.X,
)
_NOT_A_VALUE = re.compile(
    r"str|string|bytes|int|number|bool|boolean|any|text|char|varchar|object|unknown|none|null|nil|undefined|true|false"
    r"|yes|no|on|off|required|optional|await|new|lambda|function|value|empty|hidden|missing|invalid|write|read|stdin",
    re.I,
)
_EXPRESSION = re.compile(r"[(\[{]|[&*!@:]?[A-Za-z_$][\w$]*+(?:[(\[<]|(?:\??\.|::|->)[A-Za-z_]\w*+(?:$|\W))")
_IDENTIFIER = re.compile(r"[&*!]?[A-Za-z_-]+")
_CONSTANT = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,14}+\d{0,3}+[_.:/-]?)++")
_APP_PASSWORD = re.compile(r"[a-z]{4}(?: [a-z]{4}){3}\b")
_VERSIONED_NAME = re.compile(r"(?:[a-z]{2,14}[_.:-])+v\d{1,2}")
_NAMES_A_SECRET = re.compile("pass|secret|token|key", re.I)
_LINE_END = re.compile(r"[ \t]{0,40}(?:[\r\n#]|\\n|\Z)")

_DEFAULT = re.compile(r"""\$\{([\w.]{1,64}+)(?::?[-=]|:(?![?+\d]))["']?([^\s"'{}$]{1,256}+)["']?\}""")
_SETTING_BEFORE = re.compile(r"""(?<![\w-])([\w-]++)["']? ?[:=] ?["']?\Z""")
_USER_BEFORE = re.compile(r"://[^\s/]+:\Z")
_SHORT_PASSWORD_NAME = re.compile(r"(?:^|_)PW$")

_URL_PASSWORD = re.compile(
    r"""://[^\s/:"'\\]{0,128}+:(?!\d+/|[$<{])([^\s"'\\/]{1,256}|[^\s"'\\@]{1,64}+)@(?=[\w\[$<{])"""
)
_URL_TOKEN = re.compile(r"://([A-Za-z0-9]{32,256}+)(?::(?:x-oauth-basic)?)?@")
_IN_A_SENTENCE = (
    re.compile(r"""assword is:? ["'`]?([^\s"'`]{5,128}[^\s"'`.,;)])"""),
    re.compile(r"""密码[是为]?[:：]? ?["'`]?([!#-&*-_a-~]{6,128})"""),
)
_HEADERS = (
    re.compile(r"bearer[ \t]{1,8}([\w.~+/-]{12,}+=*)(?![(\[])"),
    re.compile(r"""authorization[\\"'\]]{0,5} ?[:=,] ?[\\"']{0,4}(?:basic|bearer|token) ([\w.~+/-]{6,}+=*)"""),
)
_HEADER_VALUE = re.compile(r"(?:basic|bearer|token) (\S{6,})", re.I)
_COOKIE = re.compile(r"""cookie: ([\w.-]{1,64}=[^\r\n"'\\]{12,})""")
# By the literal that each starts with.
_FLAGS = {
    cue: re.compile(cue + rest)
    for cue, rest in {
        "--": r"(?:[a-z]{1,12}-){0,2}(?:password|passwd|pass|passphrase|secret|token|api-?key|secret-key) (?!-)",
        "mysql": r"(?:dump|admin)? (?:[^\n|;&]{0,160}? )?-p(?!\s)",
        "sshpass": r" -p ?",
        "docker login ": r"(?:[^\n|;&]{0,160}? )?-p ",
        "redis-cli ": r"(?:[^\n|;&]{0,160}? )?-a ",
        "curl ": r"""(?:[^\n|;&]{0,200}? )?(?:-u ?|--user[ =])["']?[^\s:"']{1,80}:""",
        "IDENTIFIED ": r"(?:WITH \w{1,40} )?BY (?=')",
        "PASSWORD": r"""(?: (?=')|["'], ?(?=["'][^"'\s]{0,64}\d)|["']?\r?\n[-+]?[ \t]{1,40}value: )""",
        "ENV ": r"\w{0,60}(?:PASSWORD|SECRET|TOKEN|API_KEY) ",
        "machine ": r"\S{1,200}\s{1,12}login \S{1,80}\s{1,12}password ",
    }.items()
}


def find_credentials(text: str, folded: str) -> Iterator[Finding]:
    if "${" in text:
        yield from _find_defaults(text)
    yield from _find_assignments(text, folded)
    yield from _find_in_commands(text)
    if "@" in text and "://" in text:
        for pattern, kind in (_URL_PASSWORD, RemovalKind.PASSWORD), (_URL_TOKEN, RemovalKind.TOKEN):
            for match in pattern.finditer(text):
                if not _is_placeholder(match[1]):
                    yield _finding(match.span(1), kind, "in a URL")
    if "password is" in folded or "密" in text:
        for pattern in _IN_A_SENTENCE:
            for match in pattern.finditer(text):
                if _looks_random(match[1]) and not _is_placeholder(match[1]):
                    yield _finding(match.span(1), RemovalKind.PASSWORD, "in a sentence")
    if "bearer" in folded or "authorization" in folded:
        for pattern in _HEADERS:
            for match in pattern.finditer(folded):
                value = text[slice(*match.span(1))]
                if not (_is_placeholder(value) or _is_name(value)):
                    yield _finding(match.span(1), RemovalKind.TOKEN, "in an Authorization header")
    if "cookie: " in folded:
        for match in _COOKIE.finditer(folded):
            if not _PLACEHOLDER.search(match[1]):
                yield _finding(match.span(1), RemovalKind.TOKEN, "in a Cookie header")


def _find_defaults(text: str) -> Iterator[Finding]:
    """As in `${DB_PASSWORD:-x}`, or `PASSWORD=${ANY:-x}` where only the setting says what it is."""
    for match in _DEFAULT.finditer(text):
        before = text[max(0, match.start() - 80) : match.start()]
        setting = _SETTING_BEFORE.search(before)
        kind = _kind_of(match[1]) or (_kind_of(setting[1]) if setting else None)
        if _SHORT_PASSWORD_NAME.search(match[1]) or (text.startswith("@", match.end()) and _USER_BEFORE.search(before)):
            kind = RemovalKind.PASSWORD
        if kind and _is_secret(kind, match[2]):
            yield _finding(match.span(2), kind, "as a variable's default")


def _find_in_commands(text: str) -> Iterator[Finding]:
    for cue, pattern in _FLAGS.items():
        position = text.find(cue)
        while position >= 0 and (flag := pattern.search(text, position)):
            position = flag.end()
            if argument := _VALUE.match(text, position):
                position = argument.end()
                group = "quoted" if argument["quote"] else "bare"
                is_prose = group == "bare" and cue == "--" and _is_prose(text, argument)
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
    for cue, pattern in _ASSIGNMENTS:
        position = folded.find(cue)
        while position >= 0 and (stem := pattern.search(folded, position)):
            position = stem.end()
            name, before = _name_ending_at(text, stem)
            kind = RemovalKind.TOKEN if name == "key" and before in ("?", "&") else _kind_of(name)
            if kind is None or _is_other_colon(text, stem, name) or not (value := _VALUE.match(text, position)):
                continue
            if span := _assigned_secret(value, kind, name, before, separator=stem[1]):
                position = span[1]
                yield _finding(span, kind, f"after {name}" if _IDENTIFIER.fullmatch(name) else "in a setting")
            elif value["bare"]:
                # Only its end can name another value. Reading all of it again for each stem would be quadratic.
                position = max(position, value.end() - 24)


def _is_other_colon(text: str, stem: re.Match[str], name: str) -> bool:
    """As in `ok ? "pass" : "fail"`, `${PASSWORD:?unset}`, a runner's "PASS: test_one" or "a second pass: read it"."""
    if text.endswith(f"${{{name}", 0, stem.start(1)):
        return True
    if stem[1] == " : " and "? " in text[max(0, stem.start() - 40) : stem.start()]:
        return True
    return name.lower() == "pass" and ":" in stem[1] and not text.startswith(("'", '"'), stem.end())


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
        return RemovalKind.PASSWORD
    if (_TOKEN_NAME.search(lower) or name.endswith("_KEY")) and not _PUBLIC_NAME.search(lower):
        return RemovalKind.TOKEN
    return None


def _assigned_secret(
    match: re.Match[str], kind: RemovalKind, name: str, before: str, *, separator: str
) -> tuple[int, int] | None:
    if match["quote"]:
        return match.span("quoted") if separator != ">" and _is_secret(kind, match["quoted"]) else None
    start = match.start("bare")
    if separator == ">":
        value, closing, _ = match["bare"].partition(f"</{name}>")
        return (start, start + len(value)) if closing and _is_secret(kind, value) else None
    value = match["bare"].rstrip(",;:)}]")
    if name.isupper() and (grouped := _APP_PASSWORD.match(match.string, start)):
        return grouped.span()
    span = start, start + len(value)
    ends_line = _LINE_END.match(match.string, span[1]) is not None
    is_env_line = separator == "=" and name.isupper() and ends_line
    is_long_word = is_env_line and len(value) >= 12 and value.islower() and not _is_placeholder(value)
    if not (is_long_word or _is_secret(kind, value)):
        return None
    # Without quotes, the same word is a variable in code, and a value in an env file, a flag, a query or YAML.
    if is_env_line and not _NAMES_A_SECRET.search(value):
        return span
    is_argument = separator == "=" and (name.isupper() or name.startswith("-") or before in ("?", "&", ";"))
    name_start = match.start() - len(separator) - len(name)
    is_ini_line = ends_line and separator.strip() == "=" and starts_at_margin(match.string, name_start)
    if (is_argument or is_ini_line or (ends_line and separator == ": ")) and is_dotted_secret(value):
        return span
    if _EXPRESSION.match(value) or _CONSTANT.fullmatch(value):
        return None
    if is_argument or (is_ini_line and kind is RemovalKind.PASSWORD and is_plain_word(value)):
        return span
    if _IDENTIFIER.fullmatch(value) and kind is RemovalKind.PASSWORD:
        is_config = separator in (": ", "=") and ends_line and value.isalpha() and value.islower()
        return span if (is_config and not _NAMES_A_SECRET.search(value)) or _looks_random(value) else None
    is_variable = value.isidentifier() and _NAMES_A_SECRET.search(value) and re.search(r"[a-z]\d\Z", value)
    return None if is_variable else span


def _is_secret(kind: RemovalKind, value: str) -> bool:
    if len(value) < 4 or _is_placeholder(value):
        return False
    if kind is RemovalKind.PASSWORD:
        is_label = " " in value and (value[0] == " " or _NAMES_A_SECRET.search(value))
        return not is_label
    is_label = " " in value or _CONSTANT.fullmatch(value) or _VERSIONED_NAME.fullmatch(value)
    return len(value) >= 8 and not is_label and _looks_random(value)


def _is_placeholder(value: str) -> bool:
    return MARKER_START in value or bool(_PLACEHOLDER.search(value) or _NOT_A_VALUE.fullmatch(value))


def _looks_random(value: str) -> bool:
    if any(map(str.isdigit, value)):
        return not (value.isdigit() and len(value) < 16)
    return len(value) >= 20 and not _is_name(value)


def _is_name(value: str) -> bool:
    has_digit = any(map(str.isdigit, value))
    return bool(_CONSTANT.fullmatch(value) or (not has_digit and _WORDS.fullmatch(value.strip("_"))))


def _is_prose(text: str, argument: re.Match[str]) -> bool:
    """As in "the --password flag", or "--token TOKEN" in a usage message."""
    value = argument["bare"].rstrip(".,:;)]")
    if value.isalpha() and value.islower() and len(value) < 20:
        return not (len(value) > 7 and (_LINE_END.match(text, argument.end()) or text.startswith(" -", argument.end())))
    return len(value) < 4 or (value.isupper() and bool(_IDENTIFIER.fullmatch(value)))


def _finding(span: tuple[int, int], kind: RemovalKind, place: str) -> Finding:
    return Finding(*span, kind, f"{span[1] - span[0]} characters {place}")
