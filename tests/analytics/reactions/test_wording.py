import pytest

from analytics.reactions import categorise, gives_up, is_nudge, verdict

APPROVALS = [
    "That fixed it, nice",
    "works now",
    "ok it works. Now add a logout link",
    "LGTM",
    "Perfect!",
    "The tests pass now.",
    "It doesn't crash any more",
    "the error is gone, thanks",
    "可以了，谢谢",
    "不报错了",
    "測試通過了",
]
DISAPPROVALS = [
    "Same error as before",
    "it doesn’t work",
    "login works but the upload is still broken",
    "why is it still failing?",
    "That's wrong.",
    "the build failed",
    "还是不行",
    "能打开了，但是又报错了",
    "沒有生效",
]
NO_VERDICTS = [
    "",
    "Thanks, you're very kind",
    "nice",
    "ok",
    "that works for me, go ahead",
    "Does it work?",
    "it works?",
    "is the build broken?",
    "explain how it works",
    "make sure it works on Windows",
    "if it fails, retry",
    "fix the tests that are failing",
    "make it look good",
    "```\nit works\n```",
    'print "still broken" there',
    "谢谢",
    "现在可以了吗",
    "如果失败了就重试",
    "加个按钮就可以了",
    "这样对不对",
]


@pytest.mark.parametrize(("texts", "expected"), [(APPROVALS, True), (DISAPPROVALS, False), (NO_VERDICTS, None)])
def test_only_a_report_on_the_result_is_a_verdict(texts, expected):
    assert [text for text in texts if verdict(text) is not expected] == []


def test_a_nudge_asks_for_nothing_but_to_resume():
    nudges = ["continue", "Please keep going.", "why did you stop?", "go on, finish it", "继续", "請繼續", "怎么停了？"]
    others = ["", "ok", "yes, continue", "continue with the billing page", "stop", "继续加一个登录页", "don't continue"]

    assert list(filter(is_nudge, nudges + others)) == nudges


def test_giving_up_is_told_from_changing_the_subject():
    quits = ["I give up", "forget it, I'll fix it myself", "Never mind.", "算了，我自己来", "不弄了"]
    others = ["don't give up", "never mind the tests", "Never mind. Add a footer.", "don't forget it needs a test"]
    others += ["if it fails I'll fix it myself", "I'll test it myself", "算了，用方案二", "我自己写了一个脚本，你看看"]
    others += ["这个值计算了吗", "不要放弃"]

    assert list(filter(gives_up, quits + others)) == quits


@pytest.mark.parametrize(
    ("category", "prompts"),
    [
        ("coding", ["Why does parse_date return None?", "fix the login page", "commit this", "KeyError: 'id'"]),
        ("coding", ["Write a Python script that emails a report", "帮我写一个排序函数", "修復登录頁面"]),
        ("coding", ["The invoice list stops at the first page", "Update CHANGELOG.md", "点击保存之后列表不显示"]),
        ("work", ["Draft an email to our supplier", "Summarise this PDF", "帮我写一份周报", "把这段话翻译成英文"]),
        ("chat", ["", "hi", "Who built the pyramids?", "how do I fix a flat tyre", "Is my iPhone old?", "今天吃什么"]),
    ],
)
def test_opening_prompts_are_sorted(category, prompts):
    assert [prompt for prompt in prompts if categorise(prompt) != category] == []
