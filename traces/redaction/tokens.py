"""Keys and tokens that their issuer's prefix gives away."""

import re
import string
from collections.abc import Iterator

from traces.redaction.findings import Finding, RemovalKind

# Issuer, public prefix, secret remainder. The first row that fits wins.
TOKEN_FORMATS = (
    ("Anthropic", r"sk-ant-", r"[\w-]{16,}"),
    ("OpenRouter", r"sk-or-", r"[\w-]{20,}"),
    ("OpenAI", r"sk-(?:proj|svcacct|admin)-", r"[\w-]{16,}"),
    ("OpenAI-style", r"sk-", r"(?:[a-z]{2,8}-)?[A-Za-z0-9_]{20}[\w-]*"),
    ("GitHub", r"gh[pousr]_", r"\w{20,}"),
    ("GitHub", r"github_pat_", r"\w{20,}"),
    ("GitLab", r"gl(?:pat|dt|rt|ptt|cbt|oas|ft)-", r"[\w-]{18,}(?:\.[\w-]+)*"),
    ("Google", r"AIza", r"[\w-]{30,}"),
    ("Google", r"GOCSPX-", r"[\w-]{20,}"),
    ("Google", r"ya29\.", r"[\w-]{1,}(?:\.[\w-]+)*"),
    ("AWS", r"A(?:KIA|SIA|BIA|CCA)", r"[A-Z0-9]{16}(?![A-Z0-9])"),
    ("Alibaba Cloud", r"LTAI", r"[A-Za-z0-9]{16,}"),
    ("Tencent Cloud", r"AKID", r"[A-Za-z0-9]{28,}"),
    ("Hugging Face", r"hf_", r"[A-Za-z0-9]{30,}"),
    ("Slack", r"(?:xox[abcdeprs]|xapp)-", r"[\w-]{15,}"),
    ("Stripe", r"(?:[sr]k_(?:live|test)|whsec)_", r"[A-Za-z0-9]{12,}"),
    ("npm", r"npm_", r"[A-Za-z0-9]{30,}"),
    ("PyPI", r"pypi-", r"(?:Ag[\w-]{30}|[A-Za-z0-9_]{40})[\w-]*"),
    ("Docker", r"dckr_[op]at_", r"[\w-]{20,}"),
    ("Groq", r"gsk_", r"[A-Za-z0-9]{30,}"),
    ("xAI", r"xai-", r"[A-Za-z0-9]{30,}"),
    ("Perplexity", r"pplx-", r"[A-Za-z0-9]{30,}"),
    ("Replicate", r"r8_", r"[A-Za-z0-9]{30,}"),
    ("NVIDIA", r"nvapi-", r"[\w-]{30,}"),
    ("LangSmith", r"lsv2_", r"\w{30,}"),
    ("Tavily", r"tvly-", r"[\w-]{24,}"),
    ("SendGrid", r"SG\.", r"[\w-]{16,32}\.[\w-]{16,}"),
    ("Shopify", r"shp(?:at|ca|pa|ss)_", r"[A-Za-z0-9]{30,}"),
    ("DigitalOcean", r"do[opr]_v1_", r"[a-f0-9]{40,}"),
    ("Supabase", r"(?:sbp|sb_secret)_", r"[\w-]{24,}"),
    ("Linear", r"lin_api_", r"[A-Za-z0-9]{30,}"),
    ("Notion", r"ntn_", r"[A-Za-z0-9]{30,}"),
    ("Databricks", r"dapi", r"[a-f0-9]{32,}"),
    ("Vault", r"hv[sb]\.", r"[\w-]{24,}"),
    ("age", r"AGE-SECRET-KEY-", r"[A-Z0-9]{40,}"),
    ("Jurybox", r"jbx_", r"[\w-]{16,}(?:\.[\w-]{16,})?"),
    ("JWT", r"eyJ(?<![_-]eyJ)", r"[\w-]{8,}+\.[\w-]{3,}+(?:\.[\w-]+)*"),
)
_ANY_FORMAT = "|".join(f"{prefix}({rest})" for _, prefix, rest in TOKEN_FORMATS)
# A token opens a word, possibly after the rest of an escape such as \n or %3D, or follows a separator within it.
_OPENING_TOKEN = re.compile(rf"(?:(?<=\\)[nrt]|(?<=%)[0-9A-F]{{2}})?()(?:{_ANY_FORMAT})", re.ASCII)
_INNER_TOKEN = re.compile(rf"[-_.]()(?:{_ANY_FORMAT})", re.ASCII)
_WEBHOOKS = (
    ("Slack", re.compile(r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})")),
    ("Discord", re.compile(r"/api/webhooks/\d{10,24}/([\w-]{30,})")),
)

# Every token is a long word. Finding those in a two-letter copy of the text spares the table most of the work.
_WORD_BYTES = (string.ascii_letters + string.digits + "_-.").encode()
_SHAPE = bytes(ord("w" if byte in _WORD_BYTES else " ") for byte in range(256))
_LONG_WORD = b"w" * 20
_NAME_OR_FILLER = re.compile(r"[a-z]{1,14}(?:[_-][a-z]{1,14})+|[A-Z]{1,14}(?:[_-][A-Z]{1,14})+|(?:\w+-)?[xX_-]+")


def find_tokens(text: str) -> Iterator[Finding]:
    shape = text.encode("ascii", "replace").translate(_SHAPE) + b" "
    end = 0
    while (start := shape.find(_LONG_WORD, end)) >= 0:
        end = shape.index(b" ", start)
        match = _OPENING_TOKEN.match(text, start, end) or _INNER_TOKEN.search(text, start, end)
        while match:
            group = match.lastindex or 0
            if not _NAME_OR_FILLER.fullmatch(match[group]):
                issuer, prefix = TOKEN_FORMATS[group - 2][0], text[match.start(1) : match.start(group)]
                hint = f"{issuer} token {prefix}…, {match.end() - match.start(1)} characters"
                yield Finding(match.start(1), match.end(), RemovalKind.TOKEN, hint)
            match = _INNER_TOKEN.search(text, match.end(), end)
    if "hooks" in text:
        for issuer, pattern in _WEBHOOKS:
            for match in pattern.finditer(text):
                yield Finding(*match.span(1), RemovalKind.TOKEN, f"{issuer} webhook")
