"""Every secret here is made up, and assembled from parts so that scanners pass over it."""

import base64
import copy
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unidiff import PatchSet

from traces.formats.model import Step, StepKind, ToolCall, ToolKind, Trace
from traces.redaction import redact_text, redact_trace

BODY = "q7Zk2Vw9" + "Lm4Tx8Rb" + "5Nc1Hd6J" + "f3Gs0Py7" + "Ua2E"
WORD = "hunter" + "2x"
TOKENS = [
    *(
        prefix + BODY
        for prefix in """sk-ant-api03- sk-proj- sk-or-v1- sk- ghp_ gho_ github_pat_11A_ glpat- AIza GOCSPX- ya29. hf_
        xoxb-123- sk_live_ whsec_ npm_ pypi-Ag dckr_pat_ gsk_ xai- pplx- r8_ nvapi- lsv2_pt_ tvly- shpat_ sbp_ lin_api_
        ntn_ hvs. jbx_ jbx_a1b2_ LTAI AKID""".split()  # noqa: SIM905
    ),
    "AKIA" + BODY[:16].upper(),
    "SG." + BODY[:22] + "." + BODY,
    "dop_v1_" + "3fa9" * 16,
    "dapi" + "3fa9" * 8,
    "AGE-SECRET-KEY-" + BODY.upper() * 2,
    "eyJ" + BODY + ".eyJ" + BODY + "." + BODY,
]
KEY_LINES = base64.encodebytes(random.Random(1).randbytes(57 * 8 + 7)).decode().split()
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
KEY = [BEGIN, *KEY_LINES, END]


def assert_settled(text, **options):
    again = redact_text(text, **options)
    assert (again.text, again.removals) == (text, [])


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
@pytest.mark.parametrize("frame", ["{}", "use {}.", r'"a\n{}"', "密钥是{}。", "+X={}\n"])
def test_a_token_goes_whole(token, frame):
    result = redact_text(frame.format(token))

    assert result.text == frame.format("[REDACTED:token]")
    assert len(result.removals) == 1
    assert token[-6:] not in result.removals[0].hint


@pytest.mark.parametrize(
    ("frame", "secret", "kind"),
    [
        ("postgres://app:{}@db.internal:5432/x", WORD, "password"),
        ("redis://:{}@localhost", "p@ss!" + WORD, "password"),
        ("DB_PASSWORD={}\nDEBUG=1", "swordfish", "password"),
        (r"A=1\nDB_PASS={}\nB=2", "swordfish", "password"),
        ("PGPASSWORD={} psql", WORD, "password"),
        ("DB_PASSWORD={}", "Tr0ub(4dor&3", "password"),
        ("DB_PASSWORD={}", "blue.horse", "password"),
        ("DB_PASSWORD={}", "BLUE_HORSE9", "password"),
        ("DB_PASSWORD={}", "/X9Kq+2mZ", "password"),
        ("SMTP_PASSWORD={}", "abcd efgh ijkl mnop", "password"),
        ("spring.datasource.password={}\n", "swordfish", "password"),
        ("postgres://app:{}@db/x", "p#a/ss9", "password"),
        ("- name: DB_PASSWORD\n  value: {}", WORD, "password"),
        ("define('DB_PASSWORD', '{}');", WORD, "password"),
        ("CREATE USER al IDENTIFIED BY '{}';", WORD, "password"),
        ("ENV DB_PASSWORD {}", WORD, "password"),
        ("API_TOKEN={}", "qwhzkrplmvxa", "token"),
        ("export SMTP_PASSWORD='{}'", "correct horse battery", "password"),
        ("db:\n  password: {}\n", "swordfish", "password"),
        ("password = {}\n", WORD, "password"),
        ("[db]\npassword = {}\nport = 1", "swordfish", "password"),
        ("    12→db.password = {}", "Swordfish", "password"),
        ("+password = {}\n", "blue.horse", "password"),
        ("db:\n  password: {}\n", "blue.horse.battery", "password"),
        ("PGPASSWORD={} psql", "blue.horse", "password"),
        ("bot_token: {}\n", f"{BODY[:12]}.{BODY[12:18]}.{BODY[18:]}", "token"),
        ("DB_PASSWORD=${{OTHER:-{}}}", "swordfish", "password"),
        ("psql ${{PW:-{}}}", "swordfish", "password"),
        ('run "${{DB_PASSWORD:={}}}"', WORD, "password"),
        ("password: ${{DB_PASSWORD:{}}}", "swordfish", "password"),
        ("postgres://app:${{X:-{}}}@db/x", "swordfish", "password"),
        ("${{API_KEY:-{}}}", BODY, "token"),
        ("(venv) {}@thinkpad:~/src$ make", "jolee", "user-name"),
        ("ok\n{}@MacBook-Pro shop % make", "jo.lee", "user-name"),
        ("[{}@build7 shop]$ make", "jolee", "user-name"),
        ("{}@DESKTOP-1 MINGW64 ~/shop", "jolee", "user-name"),
        ("MacBook:shop {}$ make", "jolee", "user-name"),
        ('{{"password": "{}"}}', WORD, "password"),
        (r"{{\"clientSecret\": \"{}\"}}", WORD, "password"),
        ('password: str = "{}"', WORD, "password"),
        ("<password>{}</password>", WORD, "password"),
        ("Server=db;Password={};Encrypt=true", WORD, "password"),
        ("the password is {}", WORD, "password"),
        ("数据库密码：{}，谢谢", WORD, "password"),
        ("tool --password={} run", "swordfish", "password"),
        ("tool --password {} run", WORD, "password"),
        ("mysql -u root -p{} shop", WORD, "password"),
        ("sshpass -p '{}' ssh host", WORD, "password"),
        ("curl -s -u admin:{} localhost", WORD, "password"),
        ("machine host login al password {}\n", WORD, "password"),
        ("aws_secret_access_key = {}", BODY[:20] + "/" + BODY[:19], "token"),
        ('SECRET_KEY = "{}"', "django-insecure-" + "a(8$x!k#0=z@4^m", "token"),
        ("MAPS_KEY={}", "3fa9" * 8, "token"),
        ("/v1?key={}&page=2", BODY, "token"),
        ("/v1?access_token={}&page=2", BODY, "token"),
        ("-H 'x-api-key: {}'", BODY, "token"),
        ('-H "Authorization: Bearer {}"', BODY, "token"),
        ("authorization: Basic {}", "YWw6" + "aHVudGVyMg==", "token"),
        ("Cookie: {}\n", "sid=" + BODY, "token"),
        ("https://{}@git.test/x.git", "3fa9" * 10, "token"),
        ("hooks.slack" + ".com/services/{}", "T01/B02/" + BODY, "token"),
        ("Author: Jo <{}>", "jo.lee+x@mail.corp.test", "email"),
        (r"to\n{}.", "jo@163.test", "email"),
        ("+{}", "jo@corp.test", "email"),
        ("mailto:{}", "jo@corp.test", "email"),
        ("cd /home/{}/src", "jolee", "user-name"),
        ("--- a/Users/{}/x.py", "jo.lee", "user-name"),
        ("file:///Users/{}", "jolee", "user-name"),
        (r"C:\Users\{}\src", "Jo Lee", "user-name"),
        (r"C:\Users\{}\src", "nina", "user-name"),
        (r"c:\\users\\{}\\src", "李雷", "user-name"),
        (r"\/home\/{}\/src", "jolee", "user-name"),
        ("/mnt/c/Users/{}/src", "jolee", "user-name"),
        ("c%3A%5CUsers%5C{}%5Csrc", "jolee", "user-name"),
        ("projects/-Users-{}-src-shop/1.jsonl", "jolee", "user-name"),
        ("projects/C--Users-{}-src", "jolee", "user-name"),
        ("drwxr-xr-x@ 5 {}  staff  160 Jan 1 src", "jolee", "user-name"),
    ],
)
def test_a_secret_goes_and_its_surroundings_stay(frame, secret, kind):
    result = redact_text(frame.format(secret))

    assert result.text == frame.format(f"[REDACTED:{kind}]")
    assert [(removal.kind, removal.step) for removal in result.removals] == [(kind, None)]
    assert secret not in result.removals[0].hint
    assert_settled(result.text)


@pytest.mark.parametrize(
    "text",
    [
        'password = request.POST["password"]',
        "def login(token: str, password: str | None = None):",
        "connect(password=password, secret=self.secret, token=token2)",
        "def uri(self, include_password=True):\n    token = uuid.uuid4().hex",
        "http://localhost:4873/@scope/pkg PASSWORD_FILE=/run/secrets/db PRIVATE_KEY=/etc/ssl/id2.pem",
        'auth = (unquote(url.user2), x)\nprint(f"password={password!r}")',
        "password = hashed_password2",
        "def f(given):\n    password = given\n    password = vault.current\nself.password = given\npassword = hashed",
        "password = args.db\nlogin({\n  password: form.entry\n})\n  password: vault.current,",
        "${DB_PASSWORD:?unset} ${PASSWORD:-} ${PASSWORD:-$OTHER} ${TOKEN:0:8} ${PORT:-5432} ${PWD:-/srv/app}",
        "root@3fa9c01b7e:/app# make\nscp x deploy@build7:/srv/x\nnpm i left-pad@1 x % 2",
        "password: string;\npassword: SecretStr\n",
        "if password == other: PASSWORD = os.environ['X']",
        "PASSWORD=$DB_PASSWORD TOKEN=${{ secrets.TOKEN }} API_KEY=<your key> SECRET=changeme",
        "DB_PASSWORD=\nDEBUG=true\nPWD=/srv/app",
        'max_tokens=40960000, "key": "user_12345678", tokenizer="cl100k_base"',
        'STORAGE_NAME_KEY = "settings_v2"',
        '"password": "Enter your password"',
        "--- PASS: TestLogin2 (0.01s)\nok ? 'pass' : 'fail'",
        "the password is required",
        "postgres://user:${PASSWORD}@db:5432 http://localhost:8000/@me",
        "Authorization: Bearer $TOKEN, a bearer authentication scheme",
        "the --password flag, --token TOKEN, mysql -p shop",
        "git@github.com:org/repo.git pkg@1.2.3 logo@2x.png x@self.weight",
        "+@pytest.mark.slow\n-@app.route('/')",
        r"x\n@pytest.fixture\n",
        "commit " + "3fa9c01b7e" * 4 + " 123e4567-e89b-12d3-a456-426614174000",
        "task-management-for-the-whole-team sk-learn-compatible-estimator-api hf_hub_download_with_retries",
        "sk-ant-" + "x" * 30,
        "src/home/header/x.tsx https://site.test/home/about app/Users/Models my-home-page /home/runner/work",
        "-rw-r--r-- 1 root root 12 Jan 1 x",
        f'if line == "{BEGIN}":\n    return parse(line)',
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert_settled(text)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(KEY),
        "\r\n".join(KEY),
        " ".join(KEY),
        json.dumps("\n".join(KEY)),
        json.dumps(json.dumps("\n".join(KEY))),
        "\n".join(f"{number:6}→{line}" for number, line in enumerate(KEY, 8)),
        "\n".join(f"{number:6}\t{line}" for number, line in enumerate(KEY, 8)),
        "\n".join(f"keys/id.pem:{number}:{line}" for number, line in enumerate(KEY)),
        "\n".join(f'    "{line}\\n" +' for line in KEY),
        "\n".join([BEGIN, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + "3FA9" * 8, "", *KEY[1:]]),
        "\n".join(KEY[:-1]),
        "\n".join(KEY[3:]),
        "\n".join([*KEY[:3], "... [2 lines truncated] ...", *KEY[5:]]),
    ],
    ids=range(13),
)
def test_a_private_key_goes_and_its_lines_stay(text):
    result = redact_text(text)

    assert [line for line in KEY_LINES if line[1:9] in result.text or line[-9:] in result.text] == []
    assert result.text.count("\n") == text.count("\n")
    assert len(result.removals) == 1
    assert_settled(result.text)


@pytest.mark.parametrize("also", [[], ["1", "+", "a/"], ["first line\nsecond line"]])
def test_a_diff_stays_valid(also):
    added = [*KEY, "first line", "second line", "jo@corp.test"]
    diff = f"--- a/k\n+++ b/k\n@@ -1,1 +1,{len(added)} @@\n-old\n" + "".join(f"+{line}\n" for line in added)

    text = redact_text(diff, also=also).text

    assert (PatchSet(text).added, PatchSet(text).removed) == (len(added), 1)
    assert KEY_LINES[0][:9] not in text
    assert ("second line" in text) == (len(also) != 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K={WORD}", "DB_PASSWORD=[REDACTED:password]"),
        (f"\x1b[31mghp_\x1b[m{BODY}", "[REDACTED:token]"),
        ("\x1b[32mjolee@box\x1b[0m:\x1b[34m~\x1b[0m$ ls", "[REDACTED:user-name]@box:~$ ls"),
        ("\x1b]0;/home/jolee/x\x07ok", "\x1b]0;/home/[REDACTED:user-name]/x\x07ok"),
        ("\x1b[32m3 passed\x1b[0m", "\x1b[32m3 passed\x1b[0m"),
    ],
    ids=["name", "token", "prompt", "title", "no secret"],
)
def test_colour_codes_hide_no_secret(text, expected):
    assert redact_text(text).text == expected
    assert_settled(expected)


def test_marked_strings_are_literal_and_never_touch_a_marker():
    also = ["a.c", "RED", "", " "]

    result = redact_text("abc a.c RED jo@corp.test", also=also)

    assert result.text == "abc [REDACTED:marked] [REDACTED:marked] [REDACTED:email]"
    assert_settled(result.text, also=also)


def test_every_field_is_redacted_and_the_original_is_untouched():
    token = TOKENS[0]
    arguments = {token: [{"x": token}], TOKENS[1]: 1, "password": WORD, "argv": ["--token", BODY]}
    tool = ToolCall(token, ToolKind.EDIT, token, arguments, token, [token], token, token)
    steps = [Step(1, 0, StepKind.AGENT, token, model=token, source=token), Step(2, 0, StepKind.TOOL, tool=tool)]
    trace = Trace("atif", steps, token, token, token, [token], skipped_records={token: 1}, warnings=[token])
    original = copy.deepcopy(trace)

    result = redact_trace(trace)

    assert BODY not in repr(result) and WORD not in repr(result)
    assert len(result.trace.steps[1].tool.arguments) == len(arguments)
    assert {removal.step for removal in result.removals} == {None, 1, 2}
    assert trace == original
    again = redact_trace(result.trace)
    assert (again.trace, again.removals) == (result.trace, [])


def test_a_home_folder_in_one_step_is_recognised_in_another():
    texts = ["projects/-Users-jo-lee-shop /backup/Users/jo.lee/x", "cd /Users/jo.lee"]
    trace = Trace("atif", [Step(number, 0, StepKind.AGENT, text) for number, text in enumerate(texts, 1)])

    text = redact_trace(trace).trace.steps[0].text

    assert text == "projects/-Users-[REDACTED:user-name]-shop /backup/Users/[REDACTED:user-name]/x"


PIECES = [*TOKENS[:5], *KEY[:2], END, WORD, "password", "TOKEN", "Bearer ", "/home/", "jo", "corp.test", "://"]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, *"=:@ \n\"'\\-/é"]), max_size=12).map("".join))
def test_redacting_keeps_lines_and_settles(text):
    redacted = redact_text(text).text

    assert redacted.count("\n") == text.count("\n")
    assert_settled(redacted)
