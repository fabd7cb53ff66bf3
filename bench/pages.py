"""Open one page of each shape as each role of the demo, and check that it is usable at tablet width.

    jurybox demo --data-dir FOLDER --port 8000
    python bench/pages.py FOLDER --port 8000

A page fails if it does not load, lacks the header (or, in the admin, the menu), scrolls sideways, or has a serious or
critical axe finding in the light or the dark scheme. It only follows links, so it submits no form but the sign-in.
"""

import argparse
import json
import re
import shutil
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import Error, Page, sync_playwright

ROLES = ["manager", "expert", "client", "auditor", "applicant"]
STANDS_ALONE = re.compile(r"/report|/trend")  # documents, which have no header
LINKS = "[...document.querySelectorAll('a[href]')].filter(a => a.origin == location.origin).map(a => a.href)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# To preload, axe copies imported style sheets into the page, which the CSP refuses.
FINDINGS = """async options => (await axe.run({...options, preload: false, resultTypes: ['violations']})).violations
    .filter(found => ['serious', 'critical'].includes(found.impact))
    .map(found => `${found.id}: ${found.nodes[0].html.slice(0, 160)}`)"""
END_FADES = """() => { let fades
    while ((fades = document.getAnimations().filter(a => a instanceof CSSTransition)).length)
        fades.forEach(fade => fade.finish()) }"""
AXE_OPTIONS = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}  # only colours differ


def shape_of(address: str) -> str:
    return re.sub(r"[0-9a-f-]{32,36}(:[\w-]+)?|\d+", "N", urlsplit(address).path)


def problems_of(page: Page) -> Iterator[str]:
    if not STANDS_ALONE.search(page.url) and not page.locator("header a[href]").count():
        yield "no header"
    if page.locator("#content").count() and not page.locator("#menu").count():
        yield "no menu"
    if (overflow := page.evaluate(OVERFLOW)) > 0:
        yield f"scrolls sideways by {overflow} px"
    page.evaluate(AXE_SCRIPT)
    for scheme, options in AXE_OPTIONS.items():
        page.emulate_media(color_scheme=scheme)  # type: ignore[arg-type]
        page.evaluate(END_FADES)
        yield from (f"{scheme}: {finding}" for finding in page.evaluate(FINDINGS, options))
    page.emulate_media(color_scheme="light")


def crawl(page: Page) -> Iterator[tuple[str, list[str]]]:
    queue, seen = deque([page.url]), set()
    while queue:
        address = queue.popleft().partition("#")[0]
        if shape_of(address) in seen or "logout" in address:
            continue
        seen.add(shape_of(address))
        try:
            answer = page.goto(address)
        except Error as error:
            if "Download is starting" in error.message:
                continue
            raise
        if answer and not answer.ok:
            yield address, [f"status {answer.status}"]
        elif answer and "html" in answer.headers["content-type"]:
            if "/api/" in address:
                page.wait_for_load_state("networkidle")  # the reference is drawn once its schema has come
            queue.extend(page.evaluate(LINKS))
            seen.add(shape_of(page.url))
            yield address, list(problems_of(page))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="the demo's data folder")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--width", type=int, default=768)
    parser.add_argument("--roles", nargs="+", choices=ROLES, default=ROLES)
    options = parser.parse_args()
    password, failed = json.loads((options.folder / "demo.json").read_text())["password"], 0
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        for role in options.roles:
            page = browser.new_page(
                base_url=f"http://127.0.0.1:{options.port}", viewport={"width": options.width, "height": 1024}
            )
            page.goto("/accounts/login/")
            page.get_by_label("E-mail").fill(f"{role}@example.com")
            page.get_by_label("Password", exact=True).fill(password)
            page.get_by_role("button", name="Sign in").click()
            page.wait_for_url(lambda address: "/login/" not in address)
            pages = 0
            for address, problems in crawl(page):
                pages, failed = pages + 1, failed + bool(problems)
                print(role, urlsplit(address).path, "; ".join(problems) or "ok", flush=True)
            print(f"{role}: {pages} pages")
            page.close()
    print(f"{failed} pages failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
