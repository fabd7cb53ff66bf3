"""Three questions about a message that its label does not answer."""

import re

from analytics.reactions.text import typed_words

_DISAPPROVAL = re.compile(
    r"\b(still (broken|fail)|same error|(doesnt|didnt|not) work|thats wrong)|还是(不|报错)|不对|不行"
)
_APPROVAL = re.compile(r"\b((it|that) work(s|ed)|works now|fixed it|looks good|lgtm|ship it)\b|可以了|解决了|没问题了")
_NUDGE = re.compile(r"^(please )?(continue|keep going|go on|carry on)\W*$|why did you stop|^请?继续\W*$")
_GIVING_UP = re.compile(r"\b(i give up|forget it|ill (do|fix) it myself)\b|算了|我自己来")


def verdict(text: str) -> bool | None:
    """True for explicit approval of the result, False for explicit disapproval. Kind words alone are None."""
    words = typed_words(text)
    return False if _DISAPPROVAL.search(words) else True if _APPROVAL.search(words) else None


def is_nudge(text: str) -> bool:
    """Whether the message only asks the agent to resume unfinished work."""
    return bool(_NUDGE.search(typed_words(text)))


def gives_up(text: str) -> bool:
    """Whether the user abandons the task, or takes it over."""
    return bool(_GIVING_UP.search(typed_words(text)))
