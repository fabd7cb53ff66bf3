"""Three questions about a message that its label does not answer. Each errs towards saying nothing."""

import re
from collections.abc import Iterator

from analytics.reactions.features import sentences, supposition_starts
from analytics.reactions.text import phrases, read_message

_CLAUSE_END = re.compile(r",| - |\bbut\b|但是?|不过|可是|(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])")
_ASKS = phrases(
    r"""^(?:(?:ok|so|and|also|now)\W+)*(?:is|are|does|do (?:we|you)|did (?:it|that|the|you)|will|would|should|can|could
    what|how|which)""",
    r"吗|是不是|有没有|是否|能不能|会不会|对不对|行不行|了没\??$|如何",
)
# "Fix the tests that are failing" and "I want it to look good" are about work to come.
_WISHES = phrases(
    r"""(?:that|which) (?:are|were)|(?:fix|find|list|check|see|test|until|once) (?:the|any|all|what|that|it)|should
    make it|want|how (?:\w+ ){1,2}works""",
    r"确认一下|检查|直到|希望|需要",
)
_RELIEF = phrases(
    r"""(?:no longer|no more|not) (?:crash|fail|error|hang|broken)\w*
    (?:doesnt|does not|isnt) (?:crash|fail|hang)\w* (?:any ?more|now)
    (?:error|bug|crash|problem|issue|warning)s? (?:is|are) gone|no errors now""",
    r"(?:不再?|没有?)(?:报错|崩溃|闪退|卡)了",
)
_DISAPPROVAL = phrases(
    r"""(?:not|never|isnt|arent|doesnt|dont|didnt|wont|hasnt|havent|stopped
    no longer) (?:\w+ly |seem to |even )?(?:work(?:s|ed|ing)?|fixed|solved?|help)
    (?:didnt|did not|doesnt|does not) fix|(?:wont|doesnt|does not) (?:start|build|compile|load|run|open)|doesnt$
    still (?:\w+ ){0,2}(?:broken|fail\w*|crash\w*|wrong|errors?|blank|missing|nothing|the same|not|no|cant|doesnt|isnt
    wont|happen\w*)
    same (?:error|problem|issue|bug)|no (?:luck|change|effect|good)|nothing (?:changed|happens|works)|you broke
    (?:made it|its|is) worse
    (?:is|are|its|thats|now|all) (?:\w+ly |now |all )?(?:broken|wrong|incorrect|failing|crashing|useless)
    ^(?:wrong|broken|failed)
    (?:it|this|that|tests?|build|ci|deploy|app) (?:\w+ly |just |now )?(?:fails?|failed|crashes|crashed|hangs)
    (?:not|isnt) (?:right|correct|what i)""",
    r"""(?:还是|仍然?|依[然旧]|又)(?:不|没|无法|会?报错|失败|一样|这样|错|有问题|崩|坏)|不太?对(?!外|齐|称)|不行|不能用
    用不了|不管用|没用(?![的到过])
    没有?(?:效果|反应|生效|解决|修好|成功|通过|变化)|[报出]错了|失败了|[崩坏]了|[搞改写算]错了|^错了|跑不起来|打不开
    问题(?:还在|依旧)""",
)
_APPROVAL = phrases(
    r"""(?:^|(?:it|that|this|everything|all|now|both|fix|ok) )(?:\w+ly |all |now )?(?:works
    worked)(?! (?:for me|by|with|like this|if)\b)
    works (?:now|fine|well|great|perfectly|as expected|like a charm)|working (?:now|fine|well|perfectly)
    (?:that|this|you) (?:fixed|solved|did|nailed) (?:it|the)
    (?:its|is|are|thats) (?:all |now |finally )?(?:working|fixed|solved|resolved|perfect)(?! on| in| by)
    ^(?:fixed|perfect|success)$|problem solved
    looks? (?:all |really |very )?(?:good|great|perfect|right|correct)|lgtm|ship it|all good|exactly what i
    tests? (?:\w+ )?(?:pass|passed)(?: now)?$|^perfect""",
    r"""(?<![不没就])(?:可以|ok ?|正常|成功|解决|搞定|生效|通过|跑通|修好|能用|没问题)[了啦]
    (?:现在|这下|这次|终于)就?[好对]了
    一切正常|(?:运行|部署|测试|编译)(?:成功|通过)$|完美|正是我|就是这个效果|效果(?:很好|不错)
    (?:测|试)[过了].{0,4}没问题""",
)
_NUDGE = phrases(
    r"""continue|keep (?:going|working|at it)|go on|carry on|resume|dont stop
    finish (?:it|up|the (?:rest|job|task|work))|do the rest
    why (?:did|have) you stop(?:ped)?|you stopped|(?:are )?you (?:still )?(?:there|stuck)
    (?:youre|you are) not (?:done|finished)
    you (?:didnt|did not|havent) finish(?:ed)?""",
    r"继续|接着|往下[做写]|别停|不要停|(?:怎么|为什么|为啥)(?:停|不动)|没[做写]完|[做写]完|卡住",
)
_AROUND_NUDGE = phrases(
    r"""please|pls|ok|okay|just|now|and|so|hey|hello|then|(?:can|could) you
    (?:from )?where you (?:left off|stopped|were)
    with (?:it|the (?:rest|task|work|plan))|until (?:its|youre|you are|it is) (?:done|finished)|yet|working""",
    r"请|你|好的?|[吧啊呀了吗呢还把]|执行|生成|输出|完成|[做写]|剩下的|刚才的|任务|工作|是不是",
)
_GIVING_UP = phrases(
    r"""(?:i|lets) (?:just )?(?:give|am giving) up|im giving up|^giving up|forget it(?=$|[,.!;])
    ^(?:ok )?never ?mind(?=[.!]*$)
    going nowhere|waste of (?:my )?time
    (?:ill|i will|im going to|im gonna|let me) (?:just )?(?:do|fix|write|handle|finish|sort
    debug) (?:\w+ ){1,3}(?:myself|by hand)
    (?:ill|i will) take (?:over|it from here)|im taking over(?=[.!]*$)|im done with (?:you|this(?=[.!]*$))
    abandon (?:this|the) task""",
    r"""^[唉哎, ]*算了吧?[.!]*$|我(?:还是)?自己(?:来|改|写|弄|搞|做|修|解决)(?:吧|好了|算了|得了|[.!]*$)
    我放弃|放弃[了吧]|不[弄搞折]腾?了|不用你[了改]|别[弄搞]了""",
)


def _reports(words: str) -> Iterator[str]:
    """The clauses that say how things are, without questions, wishes and suppositions."""
    for sentence in sentences(words):
        clauses = _CLAUSE_END.split(sentence[: supposition_starts(sentence)])
        for clause in filter(None, map(str.strip, clauses)):
            if not _ASKS.search(clause):
                wish = _WISHES.search(clause)
                yield clause[: wish.start() if wish else None].rstrip(".!; ")


def verdict(text: str) -> bool | None:
    """True for explicit approval of the result, False for explicit disapproval. Kind words alone are None.

    A message with both is a disapproval: something is still wrong.
    """
    found = None
    for clause in _reports(read_message(text).words):
        rest, reliefs = _RELIEF.subn("", clause)
        if _DISAPPROVAL.search(rest):
            return False
        if reliefs or (_APPROVAL.search(rest) and not rest.endswith("?")):
            found = True
    return found


def is_nudge(text: str) -> bool:
    """Whether the message asks the agent to resume, and nothing else. "Yes, continue" answers a question."""
    rest, nudges = _NUDGE.subn(" ", read_message(text).words)
    return bool(nudges) and not any(map(str.isalnum, _AROUND_NUDGE.sub("", rest)))


def gives_up(text: str) -> bool:
    """Whether the user abandons the task, or takes it over."""
    parts = sentences(read_message(text).words)
    found = (_GIVING_UP.search(part[: supposition_starts(part)]) for part in parts)
    # "Never mind" with more after it changes the subject.
    return any(match and (len(parts) == 1 or not re.search("^(ok )?never|^[唉哎, ]*算了", match[0])) for match in found)
