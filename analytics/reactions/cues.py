"""Families of wording that bear on a reaction's label. The model learns what each is worth, and where.

Each is a pair of English and Chinese alternatives, matched against one sentence of `Typed.words`.
"""

_NOT = "(?:not|never|isnt|arent|wasnt|werent|doesnt|dosent|didnt|wont|cant|cannot|couldnt|hasnt|havent|no longer)"
_HEDGE = r"(?:\w+ly |even |seem to |seem to be |seems to |appear to |be |being |been |get |getting |quite |to )?"
_LEAD = r"^(?:(?:ok|okay|oh|ah|hm+|um+|so|and|also|but|well|yeah|yes|please|pls|now|then|just|wait|actually)\W+)*"
_OPEN = r"^(?:(?:ok|okay|oh|ah|hm+|um+|well|wow|yes|yeah|yep|thanks|cool)\W+)*"
_VERY = "(?:very |really |so |super |pretty |all |just )?"
_PAUSE = "(?=$|[,.!:;~ ])"

CUES: dict[str, tuple[str, str]] = {
    # Rejecting what was done
    "no": (
        rf"{_LEAD}(?:no+|nope|nah|nono)(?! (?:problem|worries|more|longer|errors?|objections?|complaints?|idea))",
        r"^(?:不+|不是+|不不不|no)(?:[,!啊的呀 ]|$)",
    ),
    "not_this": (
        rf"""{_LEAD}not (?!sure|bad|yet|work)\w+|(?:thats|this is|its|that is|it is) not (?:what|how|the|a|an|about)
        (?:that|this|it) isnt (?:what|how|the|a)|, not \w+|and not|but not
        (?<=\w )not (?:the|a|an|in|on|just|only|_)""",
        r"(?<!是)不是(?!很|太|有|吗)|并非|不在|没关系|无关",
    ),
    "instead": (
        r"instead|rather than|(?:id|would) (?:rather|prefer)|i prefer|other way (?:a?round)|opposite|in place of",
        r"而不是|而非|而是|(?<!是)不是.{1,25}[, ]是|与其|反了",
    ),
    "i_meant": (
        r"""i (?:\w+ly |just |only |already )?(?:meant?|said|told you|asked|wanted)|what i (?:\w+ )?(?:want|need|mean)
        i (?:was|am) (?:talking|referring|asking)|im (?:talking|referring|asking)
        i (?:didnt|did not|never) (?:ask|say|tell|mean|want)
        misunderst\w+|misread|to (?:be clear|clarify)|(?:as|like) i (?:said|mentioned)|we (?:agreed|discussed|said)
        my bad""",
        r"""我(?:的意思|是说|说的|指的|是指|是想|是要|是让|要的|想要的|只是|只要|只想|需要的|问的|没让|没说|不是)|说过
        都说了|说了多少
        再说一[遍次]|理解(?:错|反|有误|的?不对)|误[会解]|没(?:有)?(?:理解|明白|懂)我|谁让你|不是让你|说错|纠正
        按我说的""",
    ),
    "undo": (
        r"""revert|undo|roll (?:\w+ )?back|(?:put|change|switch|bring|add|move|set|go|turn) (?:\w+ ){0,3}back|restore
        start (?:over|again|from scratch)|redo|scrap|discard|(?:way|as) it was
        the (?:original|previous|old) (?:one|version|way)""",
        r"撤[销回]|回[滚退]|[改换变加退]回|还原|恢复|重[来做写]|重新[写做来设生]|还是(?:用|换|放|按|改|保)|原来的|保持",
    ),
    "forbid": (
        rf"""(?:{_LEAD}|[,-] (?:but |and |so |please )?)(?:dont|do not|never|stop \w+ing|no more
        avoid)(?! (?:forget|worry|know|see|think|we|you|they))
        lets not|(?:can|could) (?:you|we) not|leave (?:\w+ ){{1,3}}(?:alone|as)""",
        r"(?<!要)不要|(?<![区分特类级性识个告差])别(?![的人名处])|不许|禁止|不能这[样么]",
    ),
    "needless": (
        r"""(?:dont|doesnt|do not|does not|didnt) (?:\w+ly )?(?:need|want|like)|no need
        not (?:needed|necessary|required)
        dont think (?:we|you|that|this|it)|unnecessary|redundant|overkill|over.?engineer\w*|pointless|disagree
        hacky?""",
        r"(?<!用)不用|(?<!需)不需要|没必要|不必|多余|不想|不喜欢|不希望|没(?:什么|有)?意义|不合[适理]|不符合",
    ),
    "should": (
        r"(?<!^)should(?! (?:we|i|also|probably)\b)|supposed to|meant to|ought to|(?:has|have|needs) to|must|belongs",
        r"(?<!不)应[该当]|才对|才是|必须|得用",
    ),
    "should_not": (r"shouldnt|should not|should never|should (?:only|have)|must not|mustnt", r"不应|不该|不可以"),
    "too": (
        r"too (?!many requests)\w+|to (?:big|small|long|much)|a bit (?:much|\w+)|less \w+",
        r"太(?![好棒赞强厉感])|过于|过度|有点[大小多少长短宽窄高低慢]",
    ),
    "only": (r"just|only|simply|keep", r"只[要改需保用留]|直接|就[行好够]|即可"),
    "change": (
        r"remove|delete|drop|get rid|take out|move|rename|replace|swap|switch|change|use|make it|call it",
        r"去掉|删[掉了除]|拿掉|[改换][成为用]|[挪移放]到|调[大小整]",
    ),
    "halt": (
        rf"{_OPEN}(?:wait|hold on|hang on|stop|actually|sorry|on second thought)",
        r"^(?:等等|等一下|停|算了|其实|抱歉)",
    ),
    "you_did": (
        r"""you(?:ve| have| just| also| only| still)? (?:\w{3,}(?<!ne)ed|broke|forgot|put|made|left|wrote|did|didnt
        havent|keep|got|said|were)
        (?:youre|you are) (?:not|still|\w+ing)|your (?:\w+ )?(?:change|changes|fix|code|edit|version)""",
        r"你(?:刚|又|还|没|根本|并没|把|这|漏|只|改|写|怎么|为什么|为啥|是不是|到底|倒是|不|搞|弄)",
    ),
    "why_you": (
        r"""why (?:did|are|do|would|have|didnt|dont|cant) (?:you|u)|whyd you
        what (?:did|have|are) you (?:do|done|doing)|did you even""",
        r"(?:为什么|为啥|干嘛|怎么)(?:要|把|你)|你(?:为什么|为啥|怎么|在干)",
    ),
    # Saying that it is wrong or broken
    "wrong": (
        rf"""wrong\w*|incorrect\w*|inaccurate|mistakes?|misleading|backwards(?! compat)|reversed|inconsistent
        mismatch\w*|invalid
        {_NOT} (?:\w+ )?(?:right|correct|true|accurate|good|ok|happy|helpful|match\w*|add up|make sense)
        no (?:good|sense)""",
        r"""(?<!对)不太?对(?!外|齐|称)|(?<![不没报出])错[了的]|[写搞弄改看算放用]错|不正确|不准确|有误|对不上|不一致
        不一样|不匹配|不太?好|不佳""",
    ),
    "still": (
        r"stil+|persists?|remains|yet again|keeps? (?!going)\w+ing|continues to|is back",
        r"还是(?=[不没无有会报一老这那同很空错失显在旧原])|仍然?|依[然旧]|还[在没不]|照样|一直|总是|老是|始终",
    ),
    "again": (
        r"again|anymore|any more|now (?:it|its|i get|i cant|the|nothing|there)|used to|no longer",
        r"又|现在(?:连|变|更|不|没)",
    ),
    "same": (
        r"""same (?:error|issue|problem|thing|result|bug|behaviou?r|message|output|as before)
        (?:still|looks|its|is) the same
        no (?:change|difference|luck|effect|dice|improvement)|nothing (?:\w+ )?(?:changed?|happen\w*)|unchanged""",
        r"还是(?:一样|这样|那样|老样)|同样的(?:错|问题)|没有?(?:任何|什么)?(?:变|反应|效果|区别|改)",
    ),
    "not_working": (
        rf"""{_NOT} {_HEDGE}(?:w[or]{{2}}k|help|fix|solv|resolv|load|show|display|render|appear|start|run|open|clos|sav
        updat
        compil|build|pass|fir|trigger|respond|chang|connect|apply|applie|pick|find|found|visible|there|exist|do any
        scroll|click)\w*""",
        r"""(?<!行)不行|(?<!能)不能|无法|没法|不管用|没用|无效|失效|不起作用|不生效|不显示|不工作|不成功|不正常|不动
        [打跑用连登起加载出进点拿收找看读搜过启行动装]不[开了上起来到去出见通过动]|显示不|编译不
        (?<!有)(?:没有?|未能?)(?:被|正常|正确)?(?:生效|显示|成功|解决|通过|更新|保存|生成|出现|出来|起作用|修|执行|运行
        触发|输出|加载|实现)""",
    ),
    "negation": (
        rf"{_NOT}|nothing|none|neither|there(?:s| is| are) no|(?:has|have|see|get|got|with) no|unable",
        r"(?<!有)没(?!问题|错|关系|事)|(?<!会)不会|并不|根本|压根|啥也|什么都",
    ),
    "not_seen": (
        r"""(?:dont|do not|didnt|cant|cannot|not|couldnt) (?:\w+ly )?(?:see|seeing|find|get|getting)|missing
        disappear\w*|vanish\w*
        (?:is|are|its|was|got) (?:\w+ )?(?:gone|empty|blank|lost|ignored|wiped)|(?:blank|white|black) (?:page|screen)
        forgot|missed""",
        r"""[看找]不到|没有?(?:看|找)[到见]|不见了|消失|丢[了失]|缺[了少失]|少了|漏[了掉]|没了|空白|[是很]空|为空|白屏
        黑屏""",
    ),
    "fails": (
        r"""fail(?:s|ed|ing)?|broken?|borken|breaks|crash(?:es|ed|ing)?|errored|errors out|hangs|hanging|stuck|freez\w+
        frozen?
        time[sd] out|timing out|segfault\w*|throws|throwing|(?:is|are|went) (?:red|down)|complain(?:s|ing)|regress\w+
        buggy""",
        r"报错|出错|失败|崩[了溃]|闪退|挂了|坏了|[改弄搞]坏|坏掉|卡[住死了顿在]|转圈|死循环|爆了|异常|超时了|跳错",
    ),
    "trouble": (
        r"errors?|exceptions?|bugs?|issues?|problems?|warnings?|conflicts?|[45]0\d|nan|undefined",
        r"错误|问题|bug|警告",
    ),
    "has_trouble": (
        r"""(?:get|gets|getting|got|see|seeing|have|having|gives?|giving|shows?|hit|theres|there is|there are|another
        new) (?:\w+ ){0,3}(?:errors?|exception|bug|problems?|issues|[45]0\d)
        it (?:says|said|gives|returns|prints|shows)|i(?:m| am)? (?:only |just )?(?:get|got|getting|seeing)""",
        r"(?<![没有])(?:有|出|存在)了?(?:点|些|个|一个|一些)?(?:问题|bug| bug|错误)|出现了?|提示",
    ),
    "ugly": (
        r"""weird\w*|strange|odd|ugly|awful|terrible|horrible|bad|worse|mess\w*|useless|garbage|janky|laggy|slow
        confusing|unreadable
        (?:is|are|looks?|seems?|feels?) (?:\w+ )?off|cut off|overlap\w*|overflow\w*|misalign\w*|flicker\w*|clipped
        twice|duplicated""",
        r"""奇怪|怪怪|不对劲|丑|难看|[很太更变]差|[很更变][慢卡]|乱[了码七的]|[很全更越]乱|错[位乱]|重叠|[遮挡]住|遮挡
        跑版|溢出|超出|不全|重复|模糊""",
    ),
    "annoyed": (
        r"""u+gh+|a+r+g+h*|wtf|ffs|omg|damn\w*|crap|shit\w*|fuck\w*|seriously|come on|frustrat\w+|stupid|oops|huh|sigh
        give up""",
        r"\?\?|什么鬼|搞什么|服了|无语|垃圾|傻|妈的|卧槽|我靠|浪费|瞎|胡说|怎么回事|什么情况|咋回事|不可能",
    ),
    "why_so": (
        r"why (?:is|are|does|do|did|am|was|isnt|arent|doesnt|didnt|cant|wont)|how come|where did|what happened",
        r"(?:为什么|为啥|为何|怎么|咋).{0,14}(?:没|不|还|又|这么|变|只)",
    ),
    "i_tried": (
        r"""i(?:ve| have)? (?:just |already )?(?:tried|tested|checked|ran|refreshed|restarted|followed|expected)|when i
        after (?:the|your|i)""",
        r"(?:试|测)(?:试)?[了过]|按你?说的|之后|以后",
    ),
    "seems": (r"seems?|seemed|looks like|appears|hm+|for some reason", r"好像|似乎|感觉|貌似|看起来"),
    "but": (r"but|however|though|except", r"但|不过|可是|然而|却"),
    # Saying that it is good
    "admires": (
        rf"""(?:{_OPEN}|(?:is|its|thats|are|looks?|looking|works?) ){_VERY}(?:great|perfect|nice
        awesome|amazing|excellent|brilliant|beautiful|fantastic|wonderful|superb|lovely|impressive|sweet|neat|clever
        good(?! (?:idea|point|call|morning|enough|news|to go)))
        (?:good|great|nice) (?:job|work|catch|find|stuff)|well done|nailed|spot on|(?<!would )love (?:it|this|that|the)
        lgtm|i (?:really )?like (?:it|this|that|the|how)
        (?:much|way|lot|looks) (?:better|cleaner|nicer|faster)|exactly what|yay|woohoo|not bad
        (?:really|very|super) helpful""",
        r"""(?<!不)(?:很|非常|太|挺|真|超)(?:好(?![奇像多久])|棒|赞|漂亮|清楚|满意|有帮助|流畅)|不错|完美|厉害
        牛[逼啊!]|^[牛棒赞]|优秀|漂亮|^666
        [好快顺晰服看]多了|正是我|就是这个?效果|我很?喜欢|🎉|❤""",
    ),
    "works": (
        rf"""(?:{_OPEN}|(?:it|that|this|everything|all|now|both|fix) )(?:\w+ly |all |now )?(?:works|worked)(?! for me)
        works (?:now|fine|well|great|perfectly|as expected)
        (?:its|is|are|thats|be) (?:all |now |finally )?(?:working|fixed|solved|resolved|passing|green)|working now
        (?:fixed|did|solved) (?:it|the trick)
        (?:tests?|ci|build) (?:\w+ )?(?:pass|passes|passed|succeeded)|seems (?:to work|fixed)|^success|^fixed
        problem solved|there we go|(?:right|correct|correctly|fine|ok|good) now""",
        r"""(?<![不没就])(?:可以|ok ?|正常|成功|解决|搞定|生效|通过|跑通|修好|能用|没问题|起来)[了啦]
        (?:现在|这下|这次|终于|已经)(?:就)?(?:好|对|可以|能|正常|成功)
        一切正常|(?:运行|部署|测试|编译|安装)(?:成功|通过|正常)|就对了|不(?:报错|卡)了|可以(?:正常)?(?:用|运行|动)""",
    ),
    "thanks": (r"thanks?|thx|ty|cheers|appreciate\w*", r"谢|辛苦"),
    # Agreeing
    "yes": (
        r"""^(?:(?:oh|ah|hm+|ok|okay)\W+)?(?:yes+|yeah?|yep|yup|ya|y|sure|correct|exactly|indeed|agreed?|i agree
        approved?|confirm(?:ed)?|absolutely|definitely)""",
        rf"^(?:是的?|对的?|没错|同意|确认|需要|要的?|嗯+){_PAUSE}",
    ),
    "ok": (
        r"^(?:(?:oh|ah|hm+)\W+)?(?:ok+|okay|okey|k+|alright|all right|fine|cool|right)",
        r"^(?:好[的吧啊呀滴喔]?(?![像多几奇看])|(?:可以的?|行吧?|没问题)(?:[,.!~ ]|$))|👍",
    ),
    "proceed": (
        r"""go ahead|go for it|go on|go with|proceed|continue|carry on|keep going|resume|(?:please|lets|just) do
        do (?:it|that|this|both|so)
        lets (?:go|try|start)|implement (?:it|this|that)|apply (?:it|that|the)|option \w
        sounds (?:\w+ )?(?:good|great|fine|right|reasonable|better)
        makes sense|got it|understood|i see$|(?:thats|its|is) (?:fine|ok)|good (?:idea|point|call)|youre right
        works for me""",
        r"""继续|接着|^开始|开始吧|执行吧|就这[样么]|按(?:照)?(?:你|这个|计划)|照你|听你的|都[做改要]
        方案 ?[一二三a-d1-4]|明白|了解|知道了|收到|吧$""",
    ),
    # Asking for something else
    "requests": (
        r"(?:can|could|would|will) (?:you|u|we)|please|pls|i (?:want|need|would like)|id like|we (?:need|should)|lets",
        r"帮我|请|给我|我[想需希]|能不能|能否|麻烦|一下",
    ),
    "new_work": (
        rf"""{_LEAD}(?:add|create|write|implement|update|commit|push|run|review|check|explain|show|list|make|build
        generate|open|look|read|merge|deploy)
        also|next|another|as well""",
        r"新增|增加|添加|再加|加[个上一]|接下来|下一步|另外|顺便|然后|提交|推送|生成|总结|分析|解释|记录|文档",
    ),
}

QUESTION = (
    rf"""{_LEAD}(?:what|whats|how|which|where|who|is|are|does|do (?:we|you|i)|did|will|would|should|can|could|any)""",
    r"\?|吗|是不是|有没有|是否|能不能|会不会|要不要|什么|怎么|如何|哪",
)
SUPPOSITION = (
    r"""if|whether|in case|unless|suppose|make sure|ensure|so that|case where|when (?:the|a|an|it)|would be|check that
    verify""",
    r"如果|假[如设]|要是|万一|的话|确保|以免|避免|防止|[败错空]的?时",
)
