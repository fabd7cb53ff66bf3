"""Made-up conversations of every category, in English and Chinese. Each can end well, be mended, or end badly."""

from dataclasses import dataclass

# Who acts, then what they say; or a command with its output and exit code; or a path with its text before and after.
Line = tuple[str, str] | tuple[str, str, str] | tuple[str, str, str, int] | tuple[str, str, str, str]


@dataclass(frozen=True)
class Script:
    repository: str
    opening: list[Line]
    pleased: str
    correction: str
    second_try: list[Line]
    mended: str
    displeased: str


SCRIPTS = [
    Script(
        "shop/backend",
        [
            ("user", "订单列表接口按日期筛选时会漏掉最后一天的订单，帮我修复这个 bug，再跑一下测试。"),
            ("agent", "我先看一下筛选条件是怎么写的。"),
            (
                "shell",
                "grep -rn created_at orders/",
                "orders/views.py:41:    rows = rows.filter(created_at__lte=end)",
                0,
            ),
            ("agent", "`end` 是日期，比较时被当成当天零点，所以当天的订单都被排除了。"),
            (
                "edit",
                "orders/views.py",
                "rows = rows.filter(created_at__lte=end)",
                "rows = rows.filter(created_at__date__lte=end)",
            ),
            ("shell", "pytest tests/test_order.py", "ERROR: file or directory not found: tests/test_order.py", 4),
            ("shell", "ls tests", "conftest.py\ntest_orders.py", 0),
            ("shell", "pytest -q tests/test_orders.py", "......\n6 passed in 0.41s", 0),
            ("agent", "已改为按日期比较，最后一天的订单现在会包含在内。6 个测试全部通过。"),
        ],
        "可以了，问题解决了，谢谢！",
        "不对，不要用 __date，这样走不了索引。改成小于第二天零点。",
        [
            (
                "edit",
                "orders/views.py",
                "rows = rows.filter(created_at__date__lte=end)",
                "rows = rows.filter(created_at__lt=end + timedelta(days=1))",
            ),
            (
                "shell",
                "pytest -q tests/test_orders.py",
                "NameError: name 'timedelta' is not defined\n1 failed, 5 passed",
                1,
            ),
            ("edit", "orders/views.py", "from datetime import date", "from datetime import date, timedelta"),
            ("shell", "pytest -q tests/test_orders.py", "......\n6 passed in 0.39s", 0),
            ("agent", "已改成半开区间，查询可以使用 `created_at` 上的索引。"),
        ],
        "很好，现在没问题了。",
        "还是不行，晚上八点以后的订单照样查不到。",
    ),
    Script(
        "shop/web",
        [
            ("user", "前端升级依赖以后 npm run build 一直报错，帮我看看是哪里的代码有问题。"),
            ("shell", "npm ci", "npm error code ETIMEDOUT\nnpm error network request failed", 1),
            ("shell", "npm ci", "added 412 packages in 9s", 0),
            ("shell", "npm run build", "src/cart.ts(18,9): error TS18048: 'coupon' is possibly 'undefined'.", 2),
            ("edit", "src/cart.ts", "const rate = coupon.rate;", "const rate = coupon!.rate;"),
            ("shell", "npm run build", "built in 4.2s", 0),
            ("agent", "新版类型定义里 `coupon` 可能为空。我加了非空断言，构建已经通过。"),
        ],
        "构建通过了，很好。",
        "不要用非空断言，没有优惠券的时候会崩。应该给一个默认值。",
        [
            ("edit", "src/cart.ts", "const rate = coupon!.rate;", "const rate = coupon?.rate ?? 0;"),
            ("shell", "npm run build", "built in 4.0s", 0),
            ("agent", "没有优惠券时折扣率现在是 0。"),
        ],
        "好的，继续。",
        "购物车页面还是白屏，一样的报错。算了，我自己来。",
    ),
    Script(
        "shop/platform",
        [
            ("user", "Our Docker build takes nine minutes in CI, even for a one-line code change. Fix the Dockerfile."),
            ("missing", "inspect_layers", "Error: No such tool available: inspect_layers"),
            ("shell", "cat Dockerfile", "FROM python:3.12-slim\nCOPY . .\nRUN pip install -r requirements.txt", 0),
            ("agent", "The source is copied before the install, so every change reinstalls every package."),
            (
                "edit",
                "Dockerfile",
                "COPY . .\nRUN pip install -r requirements.txt",
                "COPY *.txt .\nRUN pip install -r requirements.txt\nCOPY . .",
            ),
            ("shell", "docker build --cache .", "unknown flag: --cache", 125),
            ("shell", "docker build -q .", "sha256:5d1c0e7a", 0),
            ("agent", "The install is now a layer of its own, and is rebuilt only when a text file changes."),
        ],
        "Down to 40 seconds. That works, nice.",
        "No, don't copy every txt file. Copy only requirements.txt, since the changelog changes daily.",
        [
            ("edit", "Dockerfile", "COPY *.txt .", "COPY requirements.txt ."),
            ("shell", "docker build -q .", "sha256:91be44f0", 0),
            ("agent", "Only `requirements.txt` can invalidate that layer now."),
        ],
        "That fixed it, thanks.",
        "It's still broken: CI reinstalls everything, same as before.",
    ),
    Script(
        "",
        [
            ("user", "Draft an e-mail to our customers about Saturday's maintenance, from 02:00 to 04:00 UTC."),
            (
                "agent",
                "**Planned maintenance on Saturday**\n\nDear customer,\n\nAs part of our commitment to a dependable "
                "service, we will carry out maintenance on Saturday from 02:00 to 04:00 UTC. We apologise.",
            ),
        ],
        "Perfect, that looks good.",
        "No, that's too formal. Rewrite it to say that checkout will be down, and drop the apology.",
        [("agent", "**Checkout is down on Saturday, 02:00 to 04:00 UTC**\n\nYour baskets are kept until we are back.")],
        "Much better, looks good.",
        "That's still wrong. It doesn't even sound like us.",
    ),
    Script(
        "",
        [
            ("user", "帮我把这几条整理成一份周报：上线了退款功能；搜索延迟从 800 毫秒降到 300 毫秒；对账还没做完。"),
            (
                "agent",
                "**本周进展**\n\n1. 退款功能已上线。\n2. 搜索延迟从 800 毫秒降至 300 毫秒。\n3. 对账工作持续推进中。",
            ),
        ],
        "写得不错，可以了。",
        "不是持续推进，是延期了。把对账单独放到风险里。",
        [("agent", "**本周进展**\n\n1. 退款功能已上线。\n2. 搜索延迟降至 300 毫秒。\n\n**风险**\n\n对账已延期。")],
        "完美，就这样。",
        "还是不对，原来的数据都被你删掉了。",
    ),
    Script(
        "",
        [
            ("user", "What's a good way to unwind after a long week on call?"),
            ("agent", "A long run works for many people: it tires the body, and keeps you away from a screen."),
        ],
        "Great idea, thanks!",
        "No, not running, my knee is bad. Suggest something indoors instead.",
        [("agent", "Try a slow recipe, such as bread. It keeps your hands busy, and nothing about it is urgent.")],
        "Okay, sounds fine.",
        "That's not helpful at all.",
    ),
]
