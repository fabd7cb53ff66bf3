"""Sorts a conversation by its opening prompt."""

import re
from enum import StrEnum

from analytics.reactions.text import typed_words


class Category(StrEnum):
    CODING = "coding"
    WORK = "work"
    CHAT = "chat"


_CODING = re.compile(r"\b(code|bug|tests?|function|fix|refactor|implement|api|script|repo)\b|代码|函数|接口|测试|修复")
_WORK = re.compile(r"\b(e-?mail|report|slides|spreadsheet|summari[sz]e|translate|draft)\b|邮件|报告|表格|总结|翻译")


def categorise(opening_prompt: str) -> Category:
    words = typed_words(opening_prompt)
    if "`" in opening_prompt or _CODING.search(words):
        return Category.CODING
    return Category.WORK if _WORK.search(words) else Category.CHAT
