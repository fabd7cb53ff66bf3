"""A simulated expert who works through the API. It needs only the standard library, so benchmarks import it too."""

import json
import random
import time
import uuid
from collections import Counter
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

PATIENCE_SECONDS = 180
WORDS = "parser cache retry schema import handler timeout fixture query index branch config renamed skipped checked"


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict
    content: bytes

    def json(self):
        return json.loads(self.content)


def send(url, method, path, body=None, headers=None):
    """One request, with no retry, proxy or redirect. A dict is sent as JSON."""
    connection = HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_SECONDS)
    if isinstance(body, dict):
        body, headers = json.dumps(body), {"Content-Type": "application/json", **(headers or {})}
    try:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return Reply(response.status, dict(response.headers), response.read())
    finally:
        connection.close()


class SimulatedExpert:
    """Takes the servers in turn, and repeats a call that got no answer or a 503. Any other error is raised."""

    def __init__(self, urls, token):
        self.urls, self.token = urls, token
        self.acknowledged = {}  # by assignment, the comment of each judgment that the server said it had
        self.answers = Counter()  # by server and status, with None for no answer
        self._random = random.Random(token)

    def call(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}", "Idempotency-Key": str(uuid.uuid4())}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            url = self.urls[self.answers.total() % len(self.urls)]
            try:
                reply = send(url, method, f"/api/v1/{path}", body, headers)
            except (OSError, HTTPException):
                reply = None
            self.answers[url, reply and reply.status] += 1
            if reply and reply.status < 300:
                return reply.json()
            if reply and reply.status != 503:
                raise RuntimeError(f"{method} {path} gave {reply.status}: {reply.content[:500]}")
            time.sleep(0.5)
        raise TimeoutError(f"{method} {path} got no answer.")

    def claim(self):
        """The id of a new assignment, or None."""
        assignment = self.call("POST", "claims/", {"role": "reviewer"})["assignment"]
        return assignment and assignment["id"]

    def fill_in(self, assignment):
        """Complete answers, with the same score for every side."""
        form = self.call("GET", f"assignments/{assignment}/form/")
        scores = {dimension["key"]: {"value": self._random.choice([3, 4])} for dimension in form["dimensions"]}
        sides = [side["letter"] for side in form["sides"]]
        tie = {"ranks": dict.fromkeys(sides, 1), "tie": "both_good" if len(sides) == 2 else ""}
        return {
            "runs": {side: {"scores": scores, "reason": self._sentence()} for side in sides},
            "preferences": dict.fromkeys(form["preferences"], tie),
            "comment": self._sentence(),
        }

    def submit(self, assignment, answers):
        receipt = self.call("POST", f"assignments/{assignment}/submit/", {"answers": answers, "active_seconds": 600})
        self.acknowledged[assignment] = answers["comment"]
        return receipt

    def judge_next(self):
        """Claim, read the form and submit. False if there was nothing to claim."""
        if assignment := self.claim():
            self.submit(assignment, self.fill_in(assignment))
        return bool(assignment)

    def _sentence(self):
        return " ".join(self._random.sample(WORDS.split(), 12)).capitalize() + "."
