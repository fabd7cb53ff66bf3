"""The demo's made-up programming tasks. Each is told of many subjects: `$thing` is an invoice, an order and so on."""

from dataclasses import asdict, dataclass
from string import Template

_THINGS = (
    "invoice order shipment ticket booking payment account device message report coupon review "
    "contract parcel refund lesson sensor voucher article project"
)
THINGS = _THINGS.split()


@dataclass(frozen=True)
class Scenario:
    stack: str
    category: str
    title: str
    prompt: str
    rule: str  # an instruction in the prompt, which a careless agent breaks
    criteria: str
    path: str
    symbol: str
    before: str
    half_done: str
    done: str
    check: str
    failing: str
    passing: str
    cause: str

    def about(self, thing: str) -> "Scenario":
        names = {"thing": thing, "Thing": thing.capitalize()}
        return Scenario(**{key: Template(text).safe_substitute(names) for key, text in asdict(self).items()})


SCENARIOS = [
    Scenario(
        "Python",
        "bug_fix",
        "The last page of ${thing}s is missing",
        "The $thing list stops one page early when the total is not a multiple of the page size. Support saw it with "
        "101 ${thing}s at 25 a page. An empty list should still have one page.",
        "Keep the function's signature, since the admin calls it too.",
        "101 ${thing}s at 25 a page give 5 pages.\nAn empty list gives 1 page.",
        "app/${thing}s/paging.py",
        "page_count",
        "def page_count(total: int, size: int) -> int:\n    return total // size\n",
        "def page_count(total: int, size: int) -> int:\n    return (total + size - 1) // size\n",
        "def page_count(total: int, size: int) -> int:\n    return max(1, (total + size - 1) // size)\n",
        "pytest -q tests/test_${thing}_paging.py",
        "..F\n    def test_empty_list_has_one_page():\n>       assert page_count(0, 25) == 1\nE       assert 0 == 1\n\n"
        "1 failed, 2 passed in 0.04s",
        "...\n3 passed in 0.03s",
        "floor division dropped the partial page",
    ),
    Scenario(
        "Python",
        "performance",
        "The $thing export takes a minute",
        "Exporting 5,000 ${thing}s takes about a minute, and the query log shows two queries for every row. Make it a "
        "fixed number of queries.",
        "Do not add a cache.",
        "The export makes at most 3 queries.\nThe rows and their order are unchanged.",
        "app/${thing}s/export.py",
        "export_rows",
        'def export_rows():\n    for $thing in $Thing.objects.order_by("id"):\n'
        "        yield $thing.id, $thing.owner.name, [t.name for t in $thing.tags.all()]\n",
        'def export_rows():\n    for $thing in $Thing.objects.select_related("owner").order_by("id"):\n'
        "        yield $thing.id, $thing.owner.name, [t.name for t in $thing.tags.all()]\n",
        'def export_rows():\n    rows = $Thing.objects.select_related("owner").prefetch_related("tags")\n'
        '    for $thing in rows.order_by("id"):\n'
        "        yield $thing.id, $thing.owner.name, [t.name for t in $thing.tags.all()]\n",
        "pytest -q tests/test_${thing}_export.py",
        ".F\nE   Failed: Expected to perform 3 queries or less but 41 were done\n\n1 failed, 1 passed in 0.92s",
        "..\n2 passed in 0.61s",
        "each row fetched its owner and tags separately",
    ),
    Scenario(
        "Python",
        "bug_fix",
        "$Thing totals are a cent off",
        "Finance found $thing totals that differ from the sum of their lines by one cent. We round half up everywhere "
        "else. Find the cause and fix it.",
        "Leave the database schema alone.",
        "Lines of 1.005 and 2.00 total 3.01.\nNo float is used for money.",
        "billing/${thing}_total.py",
        "total_of",
        "def total_of(lines):\n    return round(sum(float(line.amount) for line in lines), 2)\n",
        'def total_of(lines):\n    return sum(line.amount for line in lines).quantize(Decimal("0.01"))\n',
        'def total_of(lines):\n    total = sum((line.amount for line in lines), Decimal("0"))\n'
        '    return total.quantize(Decimal("0.01"), rounding=ROUND_HALF_UP)\n',
        "pytest -q billing/tests/test_${thing}_total.py",
        "F...\nE   AssertionError: assert Decimal('3.00') == Decimal('3.01')\n\n1 failed, 3 passed in 0.11s",
        "....\n4 passed in 0.09s",
        "the sum went through a float and rounded half to even",
    ),
    Scenario(
        "Python",
        "feature",
        "为 $thing 导入增加去重",
        "客户上传的 $thing CSV 里经常有重复的邮箱，大小写和首尾空格还不一样。请在导入时去重，保留第一次出现的那一行。",
        "不要引入新的依赖。",
        "A@x.test 和 ' a@x.test ' 算同一行。\n行的顺序不变。",
        "importer/${thing}s.py",
        "unique_rows",
        "def unique_rows(rows):\n    return list(rows)\n",
        'def unique_rows(rows):\n    return list({row["email"].lower(): row for row in rows}.values())\n',
        "def unique_rows(rows):\n    first = {}\n    for row in rows:\n"
        '        first.setdefault(row["email"].strip().lower(), row)\n    return list(first.values())\n',
        "pytest -q importer/test_${thing}s.py",
        ".FF\nFAILED test_keeps_first_row - assert 'second' == 'first'\nFAILED test_ignores_spaces - assert 2 == 1\n"
        "2 failed, 1 passed in 0.05s",
        "...\n3 passed in 0.04s",
        "nothing compared the addresses in one spelling",
    ),
    Scenario(
        "TypeScript",
        "bug_fix",
        "$Thing search shows stale results",
        "If I type quickly in the $thing search box, the results of an earlier query sometimes replace the latest "
        "ones. A cancelled request should not show an error either.",
        "Do not add a debounce; design wants results on every key.",
        "Only the latest query's results are shown.\nA cancelled request raises no error.",
        "src/${thing}s/useSearch.ts",
        "search${Thing}s",
        "useEffect(() => {\n  search${Thing}s(query).then(setResults);\n}, [query]);\n",
        "useEffect(() => {\n  const request = new AbortController();\n"
        "  search${Thing}s(query, request.signal).then(setResults);\n  return () => request.abort();\n}, [query]);\n",
        "useEffect(() => {\n  const request = new AbortController();\n  search${Thing}s(query, request.signal)\n"
        "    .then(setResults)\n    .catch((error) => request.signal.aborted || setError(error));\n"
        "  return () => request.abort();\n}, [query]);\n",
        "npx vitest run src/${thing}s",
        " FAIL  useSearch.test.ts > ignores a cancelled request\nUnhandled Rejection: AbortError\n\n"
        " Tests  1 failed | 4 passed (5)",
        " ✓ useSearch.test.ts (5 tests) 38ms\n\n Tests  5 passed (5)",
        "a slow earlier response could land after a newer one",
    ),
    Scenario(
        "TypeScript",
        "bug_fix",
        "$Thing dates are a day early in America",
        "Users west of Greenwich see every $thing date one day early. The API sends plain dates such as 2025-03-01, "
        "and sometimes null.",
        "Do not bring in a date library.",
        "2025-03-01 shows as 1 March in every time zone.\nA missing date shows a dash.",
        "src/${thing}s/formatDate.ts",
        "format${Thing}Date",
        "export function format${Thing}Date(day: string | null) {\n  return new Date(day!).toLocaleDateString();\n}\n",
        "export function format${Thing}Date(day: string | null) {\n"
        '  return new Date(day!).toLocaleDateString(undefined, { timeZone: "UTC" });\n}\n',
        'export function format${Thing}Date(day: string | null) {\n  if (!day) return "-";\n'
        '  return new Date(day).toLocaleDateString(undefined, { timeZone: "UTC" });\n}\n',
        "TZ=America/Chicago npx vitest run formatDate",
        " FAIL  formatDate.test.ts > shows a dash for no date\nAssertionError: expected '1/1/1970' to be '-'\n\n"
        " Tests  1 failed | 2 passed (3)",
        " ✓ formatDate.test.ts (3 tests) 9ms\n\n Tests  3 passed (3)",
        "a plain date parses as midnight UTC and was shown in local time",
    ),
    Scenario(
        "TypeScript",
        "refactor",
        "Stop sorting ${thing}s in place",
        "Sorting the $thing table also reorders the sidebar, because both share one array. Make the sort pure. Rows "
        "of equal priority should go by name.",
        "Keep the exported name, as other packages import it.",
        "The input array is not changed.\nTies are ordered by name.",
        "src/${thing}s/sort.ts",
        "byPriority",
        "export const byPriority = (rows: $Thing[]) =>\n  rows.sort((a, b) => b.priority - a.priority);\n",
        "export const byPriority = (rows: readonly $Thing[]) =>\n  rows.toSorted((a, b) => b.priority - a.priority);\n",
        "export const byPriority = (rows: readonly $Thing[]) =>\n"
        "  rows.toSorted((a, b) => b.priority - a.priority || a.name.localeCompare(b.name));\n",
        "npx vitest run src/${thing}s/sort",
        " FAIL  sort.test.ts > orders ties by name\nAssertionError: expected [ 'b', 'a' ] to equal [ 'a', 'b' ]\n\n"
        " Tests  1 failed | 1 passed (2)",
        " ✓ sort.test.ts (2 tests) 4ms\n\n Tests  2 passed (2)",
        "Array.sort changes the array that it is called on",
    ),
    Scenario(
        "Go",
        "bug_fix",
        "Data race in the $thing cache",
        "The $thing service crashed twice this week with 'concurrent map read and map write'. Make the cache safe "
        "for concurrent use.",
        "Do not switch to sync.Map; we need the typed map.",
        "The tests pass under the race detector.",
        "internal/$thing/cache.go",
        "Cache",
        "func (c *Cache) Get(id string) *$Thing {\n\treturn c.items[id]\n}\n\n"
        "func (c *Cache) Put(v *$Thing) {\n\tc.items[v.ID] = v\n}\n",
        "func (c *Cache) Get(id string) *$Thing {\n\treturn c.items[id]\n}\n\n"
        "func (c *Cache) Put(v *$Thing) {\n\tc.mu.Lock()\n\tdefer c.mu.Unlock()\n\tc.items[v.ID] = v\n}\n",
        "func (c *Cache) Get(id string) *$Thing {\n\tc.mu.RLock()\n\tdefer c.mu.RUnlock()\n\treturn c.items[id]\n}\n\n"
        "func (c *Cache) Put(v *$Thing) {\n\tc.mu.Lock()\n\tdefer c.mu.Unlock()\n\tc.items[v.ID] = v\n}\n",
        "go test -race ./internal/$thing/",
        "WARNING: DATA RACE\nRead at 0x00c0001a2090 by goroutine 9:\n  $thing.(*Cache).Get()\n"
        "--- FAIL: TestConcurrentUse (0.01s)\nFAIL",
        "ok  \texample.com/shop/internal/$thing\t1.214s",
        "the map was read and written without a lock",
    ),
    Scenario(
        "Go",
        "feature",
        "Retry the $thing webhook",
        "The $thing webhook is lost whenever the receiver restarts. Try up to three times with a growing pause, and "
        "stop at once when the context is cancelled.",
        "Use only the standard library.",
        "A receiver that fails twice gets the webhook.\nCancelling the context ends the wait.",
        "internal/$thing/notify.go",
        "Notify",
        "func Notify(ctx context.Context, v $Thing) error {\n\treturn post(ctx, v)\n}\n",
        "func Notify(ctx context.Context, v $Thing) (err error) {\n\tfor try := range 3 {\n"
        "\t\tif err = post(ctx, v); err == nil {\n\t\t\treturn nil\n\t\t}\n\t\ttime.Sleep(pause << try)\n\t}\n"
        "\treturn err\n}\n",
        "func Notify(ctx context.Context, v $Thing) (err error) {\n\tfor try := range 3 {\n"
        "\t\tif err = post(ctx, v); err == nil {\n\t\t\treturn nil\n\t\t}\n\t\tselect {\n"
        "\t\tcase <-time.After(pause << try):\n\t\tcase <-ctx.Done():\n\t\t\treturn ctx.Err()\n\t\t}\n\t}\n"
        "\treturn err\n}\n",
        "go test ./internal/$thing/ -run Notify",
        "--- FAIL: TestNotifyStopsWhenCancelled (7.00s)\n    notify_test.go:48: took 7s, want under 100ms\nFAIL",
        "ok  \texample.com/shop/internal/$thing\t0.342s",
        "there was one attempt and no retry",
    ),
]


def all_scenarios() -> list[Scenario]:
    return [scenario.about(thing) for thing in THINGS for scenario in SCENARIOS]
