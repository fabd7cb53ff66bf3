"""Browser tests run apart from the rest: `pytest tests/browser`. They drive the system's Chromium."""

import os
import shutil
import threading

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connection

from core import outbox
from tests.factories import PASSWORD
from tests.sign_in import code_for

os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs an event loop in the test's own thread
REPORT_VIOLATIONS = """addEventListener('securitypolicyviolation', e =>
    console.error(`CSP: ${e.violatedDirective} in ${e.documentURI}, from ${e.sourceFile}:${e.lineNumber}`))"""


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    return browser_type_launch_args | {"executable_path": chromium, "args": ["--disable-background-networking"]}


@pytest.fixture
def job_thread(transactional_db):
    """Run jobs in the background, as the embedded server does."""
    stop = threading.Event()

    def work():
        while not stop.wait(0.05):
            outbox.run_due_jobs()
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    stop.set()
    thread.join()


@pytest.fixture
def page_for(browser, live_server, job_thread, settings):
    """Open a page in a browser of its own, signed in as the user. A script error or CSP violation fails the test."""
    settings.BASE_URL = live_server.url
    contexts, problems = [], []

    def open_page(user=None, **options):
        context = browser.new_context(
            base_url=live_server.url, **{"viewport": {"width": 1440, "height": 900}} | options
        )
        contexts.append(context)
        context.set_default_timeout(15_000)
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on("console", lambda message: message.text.startswith("CSP:") and problems.append(message.text))
        page = context.new_page()
        if user:
            page.goto("/accounts/login/")
            page.get_by_label("E-mail").fill(user.email)
            page.get_by_label("Password", exact=True).fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            if user.authenticator_set.exists():
                page.get_by_label("Code", exact=True).fill(code_for())
                page.get_by_role("button", name="Sign in").click()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture
def check_accessible():
    def check(page):
        page.wait_for_load_state()  # a click returns while the next page is still being parsed
        # To preload, axe copies imported style sheets into the page, which our CSP refuses.
        violations = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        serious = {v["id"]: v["nodes"][0]["html"] for v in violations if v["impact"] in ("serious", "critical")}
        assert not serious, page.url

    return check
