"""E-mail addresses, and account names in home folders, file listings and shell prompts."""

import re
from collections.abc import Iterator

from traces.redaction.findings import Finding, RemovalKind

# Accounts that systems and images come with, and words that documentation uses for any account.
_NOBODY = re.compile(
    r"root|users?|user_?name|your[_-]?(?:user)?(?:name)?|name|me|you|shared|public|default|all users|guest|admin"
    r"|administrator|ubuntu|debian|ec2-user|runner|runneradmin|node|vscode|codespace|linuxbrew|jovyan|app|appuser"
    r"|agent|sandbox|nobody|daemon|www-data|postgres|mysql|redis|nginx|staff|wheel|\d+"
    r"|.*\.(?:[jt]sx?|html?|css|vue|py|php|md|json|go|rb)",
    re.I,
)
_SLASH = r"(?:\\{0,4}/|\\{1,8}|%2[Ff]|%5[Cc])"
_NAME = r"\w(?:[\w.-]{0,62}\w)?"
_FOLDER = re.compile(rf"{_SLASH}((?:{_NAME}(?: [A-Z]\w{{0,30}}){{1,2}}(?=[\\/](?![nt\"]\W)))|{_NAME})")
_HOMES = {word: re.compile(word + r"(?=[\\/%-])") for word in ("Users", "home", "users")}
_DRIVE = re.compile(rf"\b[A-Za-z]:{_SLASH}\Z")
# What may stand before /home or /Users. After any other word it is a route or a source folder.
_ROOT = re.compile(
    r"(?:^|[^\w.\]})\\]|\\[nrt]|%3A|%2F|\d;?\d?m|(?<![\w.-])(?:[a-z]|-[A-Za-z]|\.\.|var|usr|export|Data|Ubuntu[\d.-]*))"
    rf"{_SLASH}\Z"
)
_ENCODED_ROOT = re.compile(r"(?:^|[^\w-]|\\[nt]|(?<![A-Za-z])[A-Za-z]-|-mnt-[a-z])-\Z")
_ENCODED_NAME = re.compile(r"-([^\W_]{1,64})")
_ACCOUNT_MENTION = re.compile(rf"(?:USER=|USERNAME=|LOGNAME=|pytest-of-)({_NAME})")
_LISTING = re.compile(
    r"r[w-][xsS-][r-][w-][xsS-][r-][w-][xtT-][@+.]? {1,8}\d{1,6} {1,8}([\w.-]{1,64}) {1,40}([\w.-]{1,64}) "
)

# A shell's prompt, from the @ on: bash, zsh, Red Hat's and Git Bash's. An address for scp has no $ after it.
_PROMPT = re.compile(
    r"@(?![\d.]++ )[A-Za-z\d][\w.-]{0,62}+"
    r"(?:: ?[~/][^\s$#]{0,200}+ ?[$#](?!\S)| [^\s\]]{1,100}+(?:\][$#]| [%$])(?!\S)| MINGW)"
)
_PROMPT_ACCOUNT = re.compile(rf"(?:^|[\s\[;]|\\n)({_NAME})\Z")
_OLD_MAC_PROMPT = re.compile(rf"^[\w-]{{1,63}}+:[\w~.-]{{1,100}}+ ({_NAME})\$ ", re.M)

_DOMAIN = r"((?:[A-Za-z0-9-]{1,63}+\.){1,6}[A-Za-z]{2,24})(?![A-Za-z0-9_(])"
_AT_DOMAINS = {sign: re.compile(f"{sign}(?<=[A-Za-z0-9_]{sign}){_DOMAIN}") for sign in ("@", "%40")}
_REVERSED_MAILBOX = re.compile(r"[\w.+-]+", re.ASCII)
_NOT_A_MAILBOX = re.compile(r"git|hg|no-?reply|[-+.]*", re.I)
_NOT_A_DOMAIN = re.compile(
    r"\dx\.\w+|\d[\d.]*\.(?:x|tgz|zip|jar)|v?\d+\.\d+\..*|(?:self|np|torch)\..*|openssh\.com"
    r"|.*\.(?:png|jpe?g|svg|gif|webp|[cm]?jsx?|tsx?|css|json|ya?ml|txt|patch|service|socket|shape|weight)"
)


def find_emails(text: str) -> Iterator[Finding]:
    for sign, pattern in _AT_DOMAINS.items():
        for match in pattern.finditer(text) if sign[0] in text else ():
            backwards = text[max(0, match.start() - 64) : match.start()][::-1]
            found = _REVERSED_MAILBOX.match(backwards)
            mailbox = found[0][::-1] if found else ""
            before = backwards[len(mailbox) :]
            if before.startswith("\\") and mailbox.startswith(("n", "r", "t")):
                mailbox = mailbox[1:]
            mailbox = mailbox.lstrip("+-.")
            if _NOT_A_MAILBOX.fullmatch(mailbox) or _NOT_A_DOMAIN.fullmatch(match[1]) or _is_in_url(before):
                continue
            hint = f"{mailbox[0]}…@{match[1][0]}…"
            yield Finding(match.start() - len(mailbox), match.end(), RemovalKind.EMAIL, hint)


def _is_in_url(backwards: str) -> bool:
    return re.match(r"[^\s/]*+//:", backwards) is not None


class Accounts:
    """Remembers the names of home folders, to recognise them where the path alone leaves doubt."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._encoded: set[str] = set()

    def learn(self, text: str) -> None:
        for home, before in _homes(text):
            folder = _FOLDER.match(text, home.end())
            if folder and folder[1] not in self._names and _ROOT.search(before) and not _is_escape(home, before):
                self._names.add(folder[1])
                self._encoded.add(re.sub(r"[\W_]", "-", folder[1]))

    def find(self, text: str) -> Iterator[Finding]:
        for start, end in self._spans(text):
            if not _NOBODY.fullmatch(text, start, end):
                yield Finding(start, end, RemovalKind.USER_NAME, f"{text[start]}…, {end - start} characters")

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        for home, before in _homes(text):
            if folder := _FOLDER.match(text, home.end()):
                if not _is_escape(home, before) and (folder[1] in self._names or _ROOT.search(before)):
                    yield folder.span(1)
            elif before.endswith("-") and (name := _ENCODED_NAME.match(text, home.end())):
                # A project folder is named after its path with dashes, so "jo.lee" there looks like two folders.
                words = re.split(r"[^\w-]", text[name.start(1) : name.start(1) + 64])[0].split("-")
                known = [run for count in (3, 2, 1) if (run := "-".join(words[:count])) in self._encoded]
                if known:
                    yield name.start(1), name.start(1) + len(known[0])
                elif _ENCODED_ROOT.search(before):
                    yield name.span(1)
        for match in _ACCOUNT_MENTION.finditer(text) if "USER" in text or "-of-" in text else ():
            if match[1] in self._names:
                yield match.span(1)
        for prompt in _PROMPT.finditer(text) if "@" in text else ():
            start = max(0, prompt.start() - 66)
            if account := _PROMPT_ACCOUNT.search(text[start : prompt.start()]):
                yield start + account.start(1), prompt.start()
        for prompt in _OLD_MAC_PROMPT.finditer(text) if "$ " in text else ():
            yield prompt.span(1)
        if "rw" in text or "-r-" in text:
            for row in _LISTING.finditer(text):
                yield row.span(1)
                if row[2] == row[1] or row[2] in self._names:
                    yield row.span(2)


def _is_escape(home: re.Match[str], before: str) -> bool:
    r"""As in "/home\nnext line"."""
    return home.string[home.end()] == "\\" and "\\" not in before[-2:]


def _homes(text: str) -> Iterator[tuple[re.Match[str], str]]:
    for word, pattern in _HOMES.items():
        for home in pattern.finditer(text) if word in text else ():
            before = text[max(0, home.start() - 16) : home.start()]
            if word != "users" or _DRIVE.search(before):
                yield home, before
