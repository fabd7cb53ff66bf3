"""Drives the owner's run sheet for any browser test. Each function takes a page that is on it."""

import json

from playwright.sync_api import expect

DIFF = "--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n"


def as_file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def trace_file(prompt, answer="The sum is right now."):
    messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]
    return as_file("trace.json", json.dumps(messages))


def run_card(page, position):
    return page.locator(f"#run-{position}")


def upload_run(page, position, trace=None, *, outcome="Completed", diff=DIFF, test_output="1 passed\n"):
    """Upload a trace and end the run. `trace` is a path or a `trace_file`; by default it answers the prompt."""
    card = run_card(page, position)
    trace = trace or trace_file(page.locator(".prompt code").text_content(), f"That is done, in run {position}.")
    card.get_by_label(f"Trace of run {position}").set_input_files(trace)
    card.get_by_role("link", name="Check it and remove more").wait_for()
    card.get_by_role("radio", name=outcome).check()
    card.get_by_label("Final diff").set_input_files(as_file("run.diff", diff))
    card.get_by_label("Test output").set_input_files(as_file("tests.txt", test_output))
    card.get_by_role("button", name="Save the run").click()
    expect(card.get_by_role("button", name="Save changes")).to_be_visible(timeout=15_000)


def upload_runs(page, traces=()):
    """Upload every run, from `traces` in order if given, and go on to the workbench."""
    page.locator(".run").first.wait_for()
    for position, trace in enumerate(traces or [None] * page.locator(".run").count(), 1):
        upload_run(page, position, trace)
    page.get_by_role("link", name="Judge the run").click()
