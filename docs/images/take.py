"""Takes the README's screenshot from a demo that is being served. It needs Chromium and the `dev` extra.

    python docs/images/take.py PASSWORD [--port 8000]

It claims a seat as the demo's expert, so give it a fresh demo.
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import Page, sync_playwright


def sign_in(page: Page, email: str, password: str) -> None:
    page.goto("/accounts/login/")
    page.get_by_label("E-mail").fill(email)
    page.get_by_label("Password", exact=True).fill(password)
    page.get_by_role("button", name="Sign in").click()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("password", help="as the demo printed it")
    parser.add_argument("--port", type=int, default=8000)
    options = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=f"http://127.0.0.1:{options.port}", viewport={"width": 1600, "height": 900})
        sign_in(page, "expert@example.com", options.password)
        page.get_by_role("button", name="Claim: review in Head to head").click()
        page.locator("#answers:not([inert])").wait_for()
        page.screenshot(path=Path(__file__).with_name("workbench.png"))


if __name__ == "__main__":
    main()
