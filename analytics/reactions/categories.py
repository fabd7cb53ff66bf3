"""Sorts a conversation by its opening prompt."""

import re
from enum import StrEnum

from analytics.reactions.text import HEAD, phrases, read_message


class Category(StrEnum):
    CODING = "coding"
    WORK = "work"
    CHAT = "chat"


_CODE = re.compile(
    r"```|`[^`\n]+`|\w\(\)|\b[a-z]+_[a-z_]+\b(?![.@])|\b[a-z]{2,}[A-Z][a-z]+[A-Z(]|\s--[a-z]{2}|\b(?:src|lib|tests?)/"
    r"|\b[A-Z][a-z]+_[A-Z]|\b(?:[A-Z][a-z]+){3}|@[\w.]*/|^(?:ls|cd|pwd|echo|chmod|grep|sudo|curl)\b"
    r"|\w\.(?:py|[jt]sx?|go|rs|java|kt|swift|rb|php|cs|cpp|[ch]|sh|sql|vue|s?css|html|ya?ml|toml|json|ipynb|md|env|lock)\b",
    re.A,
)
_SOFTWARE = phrases(
    r"""code(?! of conduct)|coding|codebase|repo|repository|bugs?|debug\w*|refactor\w*|compil(?:er|es?)|lint\w*
    stack ?trace|regex|apis?|sdk|cli
    endpoints?|back-?end|front-?end|database|sql\w*|postgres\w*|mysql|redis|docker\w*|kubernetes|k8s|nginx|git|github
    pull request|prs?|rebase
    python|javascript|typescript|java|golang|rust|kotlin|php|html|css|json|yaml|bash|react|vue|django|flask|node\.?js
    npm|pip|pytest|pytorch
    (?:unit|integration|e2e|failing|flaky) tests?|readme|ci|localhost|webhooks?|middleware|linux|mcp|oauth|async|null
    parser
    commit (?:this|it|the|and|my|all)|(?:main|stale|feature|new|this) branch(?:es)?|this (?:method|function|module)
    unix|helm|terraform|kubectl""",
    r"""代码|源码|函数|接口|编程|程式|脚本|编译|调试|重构|报错|数据库|前端|后端|仓库|组件|部署|依赖|单元测试|测试用例
    算法|正则|爬虫|服务器|变量
    小程序|插件|分支""",
)
_SOFTWARE_HINTS = phrases(
    r"""fix\w*|implement\w*|functions?|methods?|class|modules?|tests?|scripts?|commit\w*|branch|merge|deploy\w*|build
    install\w*|errors?|crash\w*
    fail\w*|server|apps?|components?|buttons?|login|config\w*|quer(?:y|ies)|cache|librar(?:y|ies)|packages?
    dependenc\w+|migrat\w+|features?
    files?|folder|directory|project|pages?|ui|logs?|logging|commands?|flag|run|add|rename|hooks?|schema|requests?|issue
    variable|array|string|imports?|extension|plugin|icons?|lists?|forms?|fields?|columns?|rows?|dropdown|sidebar|modal
    stops|hangs|throws|returns|broken|wrong|twice|duplicates?|timeouts?|retr(?:y|ies)|paginat\w+|render\w*|validat\w+
    not (?:work\w*|visible|showing|loading)|(?:doesn'?t|does not|won'?t) (?:work|load|show|start|update|save)""",
    r"修复|实现|测试|页面|按钮|功能|项目|模块|配置|运行|安装|登录|文件|目录|日志|提交|程序|字段|参数|样式|开发|训练|显示|列表|点击|失败|超时|崩溃",
)
_OFFICE = phrases(
    r"""e-?mails?|reports?|slides?|deck|presentation|spreadsheets?|excel|powerpoint|memo|proposal|contract|invoices?
    budget|forecast|agenda|minutes of
    meetings?|resume|cv|cover letter|newsletter|press release|blog post|marketing|sales|revenue|quarterly|competitors?
    business|stakeholders?
    summari[sz]e|translate|proofread|draft|essay|article|paper|literature|research|pdf|docx|xlsx|pptx?|okrs?
    job (?:description|posting)|survey""",
    r"""邮件|报告|[周日月]报|表格|幻灯片|演示文稿|合同|预算|会议|纪要|简历|文案|营销|销售|竞品|调研|总结|翻译|润色|论文
    文章|策划
    汇报|公文|财[务报]|发票|起草|通知""",
)


def categorise(opening_prompt: str) -> Category:
    """Coding is work on software, Work is any other deliverable, and Chat is the rest.

    A sure sign of software counts 3, a hint of it 1, and a sign of office work 2. It takes 2 to leave Chat.
    """
    typed = read_message(opening_prompt)
    signs = (
        len(set(_SOFTWARE.findall(typed.words))) + bool(_CODE.search(opening_prompt[:HEAD])) + typed.has_pasted_failure
    )
    coding = 3 * signs + len(set(_SOFTWARE_HINTS.findall(typed.words)))
    work = 2 * len(set(_OFFICE.findall(typed.words)))
    if coding >= max(work, 2):
        return Category.CODING
    return Category.WORK if work else Category.CHAT
